import numpy as np
import pytest

from arcwise import Event, InputError, to_frame, transitions
from arcwise.report.transitions import transitions_figure


def song(path, letters, start=0):
    return [Event(path, start + at, start + at + 0.5, letter) for at, letter in enumerate(letters)]


def counted(found):
    return {(row["from"], row["to"]): row["count"] for _, row in to_frame(found).iterrows()}


def test_bouts_end_at_a_pause_and_at_the_end_of_a_file():
    events = song("a.wav", "aab") + song("a.wav", "ab", 60) + song("b.wav", "b", 62)
    found = transitions(events[::-1])
    expected = {("a", "a"): 1, ("a", "b"): 2, ("b", "(end)"): 3, ("(start)", "a"): 2, ("(start)", "b"): 1}
    assert (counted(found), found.pause) == (expected, 10)
    np.testing.assert_allclose(found.probabilities[0], [1 / 3, 2 / 3, 0])
    assert counted(transitions(events, pause=100))["b", "a"] == 1
    with pytest.raises(InputError, match="pause"):
        transitions(events, pause=-1)


def test_a_bout_goes_on_while_a_long_unit_sounds_under_a_brief_one():
    events = [Event("a.wav", 0, 5, "hum"), Event("a.wav", 1, 1.1, "tick"), Event("a.wav", 5.2, 6, "hum")]
    assert counted(transitions(events, pause=1))["tick", "hum"] == 1


def test_noise_is_passed_over():
    events = [*song("a.wav", "ab"), Event("a.wav", 0.6, 0.7, "noise", verdict="UNK")]
    assert counted(transitions(events)) == {("(start)", "a"): 1, ("a", "b"): 1, ("b", "(end)"): 1}


@pytest.mark.parametrize("letters", ["", "aaab"])
def test_the_picture_holds_each_count(letters):
    found = transitions(song("a.wav", letters))
    shown = [int(text.get_text()) for text in transitions_figure(found).axes[0].texts]
    assert sorted(shown) == sorted(counted(found).values())
