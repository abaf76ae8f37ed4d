import numpy as np
import pytest

from arcwise import Clicks, InputError
from arcwise.views import codas

GROUPED, REGULAR = np.array([0, 0.35, 0.7, 0.85, 1]), np.linspace(0, 1, 5)


def test_rhythm_is_apart_from_tempo():
    slower, other = codas.compare(GROUPED, Clicks(9 + 1.2 * GROUPED)), codas.compare(GROUPED, REGULAR)
    assert (slower.rhythm, slower.tempo, slower.extra_clicks) == pytest.approx((0, 0.2, 0))
    assert (other.rhythm, other.tempo) == pytest.approx((2 * np.arccos(0.35**0.5 + 0.15**0.5), 0))


def test_an_extra_click_changes_neither_and_padding_is_no_click():
    assert codas.compare([*GROUPED, 1.4], [*GROUPED, 0, 0]) == codas.Difference(0, 0, -1)
    assert codas.compare([0, 1], [0, 2]) == codas.Difference(0, 1, 0)


@pytest.mark.parametrize("ornamented", [0, 2, 4])
def test_an_exchange_shows_each_whale_s_drift_and_extra_click(ornamented, rng):
    slowing = [4 * k + 1.05**k * np.r_[GROUPED, [1.3] * (k == ornamented)] for k in range(5)]
    steady = [4 * k + 0.3 + REGULAR for k in range(5)]
    order = rng.permutation(10)
    found = codas.exchange([(slowing + steady)[k] for k in order], order // 5)
    back = order.argsort()
    assert np.flatnonzero(found.extra_click[back]).tolist() == [ornamented]
    np.testing.assert_allclose(found.tempo[back], [*1.05 ** np.arange(5), *[1] * 5])
    np.testing.assert_allclose(found.drift[back], [np.nan, *[0.05] * 4, np.nan, *[0] * 4], atol=1e-12)


def test_a_pause_or_a_new_rhythm_is_neither_drift_nor_an_extra_click():
    found = codas.exchange([GROUPED, 4 + np.r_[REGULAR, 1.25], 8 + GROUPED, 12 + REGULAR, 40 + REGULAR])
    assert np.isnan(found.drift).all()
    assert not found.extra_click.any()
    assert len(codas.exchange([]).drift) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: codas.compare([0, 1], [3]), "b: a coda needs"),
        (lambda: codas.exchange([[0, 1], [5, 4]]), r"codas\[1\]: times must increase"),
        (lambda: codas.exchange([GROUPED], "ab"), "whales"),
        (lambda: codas.exchange([GROUPED] * 3), "start at once"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
