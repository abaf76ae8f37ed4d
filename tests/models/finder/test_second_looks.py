"""What a shortlist asks of a detector: a search of some frames alone, and the runners-up of long hits."""

import numpy as np
import pytest

from arcwise import Finder, Sound
from arcwise.detection.spans import overlaps
from arcwise.models.finder import _detector, hits
from arcwise.models.shortlist._runners_up import runners_up
from arcwise.signals.synthesis import call


@pytest.fixture(scope="module")
def finder(survey):
    return Finder().fit([mark for mark in survey.marks if mark.label == "rise"])


def hits_in(finder, sound):
    (section,) = finder.sections(sound)
    return hits(finder.detectors_at(sound.rate), section, 0, best=False), section


@pytest.mark.parametrize("piece", [1, _detector.PIECE])
def test_a_mask_gives_the_hits_inside_it_as_a_whole_search_does(finder, survey, monkeypatch, piece):
    found, _ = hits_in(finder, survey.sound)
    detector, levels, whole, _ = found[0].heard
    rows, searched = [hit.row for hit in found if hit.score > 0.5][::2], np.zeros(levels.shape[1], bool)
    for start, end in whole.spans[rows].astype(int):
        searched[start - detector.plan.view.call : end + detector.plan.view.call] = True
    monkeypatch.setattr(_detector, "PIECE", piece)
    part = detector.candidates(levels, searched)
    same = overlaps(whole.spans[rows], part.spans).argmax(axis=1)
    assert len(rows) > 2
    assert searched[part.spans.astype(int)].all()
    np.testing.assert_allclose(part.spans[same], whole.spans[rows], atol=1e-3)
    np.testing.assert_allclose(part.evidence[same], whole.evidence[rows], atol=1e-3)
    assert not len(detector.candidates(levels, np.zeros_like(searched)).spans)


def test_calls_under_a_far_longer_hit_are_its_runners_up(finder, rng):
    samples, notes = rng.normal(0, 0.003, 160_000), [call("rise", at, snr=None).samples for at in range(3)]
    edges = 64_000 + np.cumsum([0, *map(len, notes)])
    samples[edges[0] : edges[-1]] += np.concatenate(notes) + rng.normal(0, 0.02, edges[-1] - edges[0])
    found, section = hits_in(finder, Sound(samples, 16_000))
    calls = [hit for hit in found if hit.score > 0.1]
    assert (len(calls), runners_up(calls, section)) == (3, [])
    longest = calls[0]._replace(row=np.diff(calls[0].heard.candidates.spans).argmax())
    hidden = sorted(runners_up([longest], section), key=lambda hit: -hit.score)[:3]
    np.testing.assert_allclose(sorted(hit[:2] for hit in hidden), [hit[:2] for hit in calls], atol=1e-4)
