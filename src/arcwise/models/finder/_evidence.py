"""From foreground levels to candidates, each with the evidence for and against it.

Kernel ridge regressions learn from the user's own examples what a call is like, and how it is cut.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.detection.foreground import Foreground
from arcwise.detection.spans import covered, non_max_suppression, overlaps
from arcwise.learning.ridge import kernel_ridge
from arcwise.models.finder import _settings as tuned
from arcwise.models.finder._describe import MEASURES, Context, Describer, Likeness, joined
from arcwise.models.finder._examples import Excerpt
from arcwise.models.finder._layout import Layout, laid_out
from arcwise.models.finder._propose import Proposals, Proposer

EDGES = "mean", "valley", "start", "end", "gap before", "gap after", "before", "after", "skew", "length"
EVIDENCE = (
    *("mean warp", "best warp", "own ridge", "cut ridge", "context", *EDGES),
    *("mismatch", "rejected", "longer", "odd length", "deeper valley"),
    *("seconds", "calls' valley", "calls' spread", "varied", "cohort"),
)
_LENGTH, _VALLEY, _PEAK = map(MEASURES.index, ("length", "valley", "peak"))
_CALL, _DENIED, _MISCUT, _UNMARKED, _MADE_UP = range(5)


class MatchedSpans(NamedTuple):
    spans: np.ndarray  # (n, 2)
    evidence: np.ndarray  # (n, len(EVIDENCE))
    vectors: np.ndarray  # Of norm 1, to compare candidates with each other.
    nearest: np.ndarray  # The most similar call.

    def take(self, rows: np.ndarray) -> "MatchedSpans":
        return MatchedSpans(*(part[rows] for part in self))


class Matcher:
    """Learns from excerpts of calls, of counter-examples, and of unmarked sounds that someone passed over.

    ``drawn`` is how many of the calls they marked, as against accepted.
    """

    def __init__(
        self,
        view: Foreground,
        calls: Sequence[Excerpt],
        denied: Sequence[Excerpt],
        unmarked: Sequence[Excerpt],
        drawn: int,
    ) -> None:
        layout = laid_out([*calls, *denied, *unmarked], view.call)
        self.propose = Proposer(layout.levels, layout.spans[: len(calls)], view.call)
        found = self.propose(layout.levels)
        spans, kinds = _training_data(layout, found, len(calls), len(denied))
        self._describe = Describer(self.propose.weights, view.call, found, spans[kinds >= _UNMARKED])
        described = self._describe(found, spans)
        has_context = sum(each.levels.shape[1] > each.end - each.start + 2 * view.call for each in calls) > 2
        own, spread = described["measures"][: len(calls)], described["measures"].std(axis=0)
        # The made-up sounds have shown how much sounds differ. As counter-examples they teach nothing.
        described = {name: rows[kinds != _MADE_UP] for name, rows in described.items()}
        spans, kinds = spans[kinds != _MADE_UP], kinds[kinds != _MADE_UP]
        self._usual = np.median(own, axis=0)
        # Two calls' worth of prior keeps a few like marks from ruling out all others.
        squares = np.square(own - self._usual).sum(axis=0) + 2 * (spread / 2 + 0.02) ** 2
        self._spread = np.sqrt(squares / (len(calls) + 1))
        self._likeness = Likeness(described, np.sqrt((self._spread**2 + spread**2) / 2))
        alike, is_call = self._likeness(described), kinds == _CALL
        views = _own_views(alike["rhythm"], kinds, has_context)
        self._own = Ridge(alike, views, kinds, ~_doubted(_kernel(alike, views), kinds, drawn))
        self._cut = Ridge(alike, {"measures": 1.0}, kinds, is_call | (kinds == _MISCUT))
        self._kinds = kinds
        self._has_standard = drawn > 1  # Automatic cuts were chosen for being alike, so they set none.
        self._context = Context(found, spans[is_call], view.call) if has_context else None
        seconds, spread = np.log(np.clip(view.length, *tuned.FITTED_LENGTHS)), self._spread[_LENGTH]
        varied = np.interp(spread, tuned.VARIED_LENGTHS, [0, 1]) if len(calls) > 1 else 0.5
        cohort = self._cohort(found, found.spans[:, 0] >= layout.made_up)
        self._constants = seconds, own[:, _VALLEY].mean(), spread, varied, cohort

    def __call__(self, levels: np.ndarray, searched: np.ndarray | None = None) -> MatchedSpans:
        """Search ``(bands, frames)`` levels, or the frames of them that are in a mask."""
        found = self.propose(levels, searched)
        described = self._describe(found, found.spans)
        alike, measures = self._likeness(described), described["measures"]
        longer, deeper = ((measures - self._usual) / self._spread).T[[_LENGTH, _VALLEY]]
        evidence = [
            *(*found.warps.T, self._own(alike), self._cut(alike)),
            self._context(found, found.spans) if self._context else np.zeros(len(measures)),
            *measures.T[list(map(MEASURES.index, EDGES))],
            *(self._mismatch(found, measures), _rejected(alike["picture"], self._kinds)),
            *(np.arcsinh(longer), np.log1p(longer**2 / 2), np.arcsinh(deeper)),
            *(np.full(len(measures), each) for each in self._constants),
        ]
        nearest = (alike["picture"] + alike["texture"])[:, self._kinds == _CALL].argmax(axis=1)
        return MatchedSpans(
            found.spans, np.array(evidence, np.float32).T, joined(described, tuned.BOUT_VIEWS), nearest
        )

    def _cohort(self, found: Proposals, is_made_up: np.ndarray) -> float:
        """How well the luckier made-up sounds match, and so how easily these calls are imitated (Z-norm)."""
        ridge = self._own(self._likeness(self._describe(found, found.spans[is_made_up])))
        return float(np.quantile(np.r_[found.warps[is_made_up].sum(axis=1) + 2 * ridge, 0], tuned.LUCKY))

    def _mismatch(self, found: Proposals, measures: np.ndarray) -> np.ndarray:
        """A faint call matches poorly, so only a clear sound is held to the calls' own standard."""
        louder = measures[:, _PEAK] ** 2 - self._usual[_PEAK] ** 2
        mismatch = np.interp(louder, tuned.FAINTER, [0, self._has_standard])
        if (is_clear := mismatch > 0).any():
            mismatch[is_clear] *= self.propose.templates.mismatch(found.whitened, found.spans[is_clear])
        return mismatch


class Ridge:
    """Kernel ridge regression on some of the training spans: near 1 for a call, and near 0 for the rest."""

    def __init__(
        self,
        alike: Mapping[str, np.ndarray],
        views: Mapping[str, float],
        kinds: np.ndarray,
        is_used: np.ndarray,
    ) -> None:
        self._views, self._used, kinds = views, np.flatnonzero(is_used), kinds[is_used]
        gram, every = _kernel(alike, views, self._used)[is_used].astype(float), np.arange(len(kinds))
        weights, held_out = kernel_ridge(gram, every, np.c_[kinds == _CALL] * 1.0, every, tuned.RIDGE)
        self._weights, self._unmarked = weights[:, 0].astype(np.float32), kinds == _UNMARKED
        self._corrections = (held_out - gram @ weights)[self._unmarked, 0]

    def __call__(self, alike: Mapping[str, np.ndarray]) -> np.ndarray:
        """An unmarked sound may be a call after all, so it has no vote on itself."""
        near = _kernel(alike, self._views, self._used)
        own = np.where(near[:, self._unmarked] > tuned.SAME, self._corrections, 0).max(axis=1, initial=0)
        return np.einsum("ij,j->i", near, self._weights) + own


def _rejected(pictures: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """The log of how much nearer each sound is to a counter-example than to any call."""
    call, denied = (1.02 - pictures[:, kinds == kind].max(axis=1, initial=-1) for kind in (_CALL, _DENIED))
    return np.log(call / denied).clip(0)


def _training_data(
    layout: Layout, found: Proposals, calls: int, denied: int
) -> tuple[np.ndarray, np.ndarray]:
    """The spans to learn from, with the calls first, and the kind of each."""
    marked, rejected, unmarked = np.split(layout.spans, [calls, calls + denied])
    sounds = found.spans[non_max_suppression(found.spans, found.warps.sum(axis=1))]
    # A counter-example much longer than a call says that none of the sounds within it is one.
    is_broad = np.diff(rejected)[:, 0] > 2 * np.diff(marked).max()
    within = _some(sounds[covered(sounds, rejected[is_broad]) > 0.7], tuned.HARD_NEGATIVES)
    made_up = _some(sounds[sounds[:, 0] >= layout.made_up], tuned.MADE_UP)
    touching = found.spans[covered(found.spans, marked) > tuned.TOUCHING]
    miscut = _some(touching[overlaps(touching, marked).max(axis=1) < tuned.MISCUT], tuned.MISCUTS + calls)
    parts = marked, np.r_[rejected[~is_broad], within], miscut, unmarked, made_up
    return np.concatenate(parts), np.repeat(range(len(parts)), list(map(len, parts)))


def _some(spans: np.ndarray, most: int) -> np.ndarray:
    return spans[evenly(range(len(spans)), most)]


def _own_views(rhythms: np.ndarray, kinds: np.ndarray, has_context: bool) -> dict[str, float]:
    """Rhythm counts as far as the calls share one that other sounds lack, up to one standard deviation."""
    count, trust = (kinds == _CALL).sum(), float(has_context)
    others = rhythms[(kinds == _DENIED) | (kinds == _UNMARKED), :count].mean(axis=1)
    if has_context and len(others) > 3:
        among = _mean_with_the_rest(rhythms[:count, :count]).mean()
        trust = np.clip((among - others.mean()) / (others.std() + 0.03), 0, 1)
    views = tuned.OWN_VIEWS | {"rhythm": trust * tuned.OWN_VIEWS["rhythm"]}
    return {name: weight / sum(views.values()) for name, weight in views.items()}


def _doubted(gram: np.ndarray, kinds: np.ndarray, drawn: int) -> np.ndarray:
    """The unmarked sounds that may be calls. Few may, if it seems that every call was marked.

    Any may that is more like the calls than the counter-examples are.
    """
    count, is_unmarked = (kinds == _CALL).sum(), kinds == _UNMARKED
    near = gram[:, :count].mean(axis=1)
    among = _mean_with_the_rest(gram[:count, :count]) if count > 1 else tuned.LONE
    is_partial = (is_unmarked & (near > np.median(among))).sum() >= drawn
    limit = np.quantile(among, tuned.DOUBTED[int(is_partial)])
    if (is_denied := kinds == _DENIED).any():
        limit = min(limit, np.quantile(near[is_denied], tuned.NEAREST_DENIED))
    return is_unmarked & (near > limit)


def _mean_with_the_rest(among: np.ndarray) -> np.ndarray:
    return (among.sum(axis=1) - among.diagonal()) / (len(among) - 1)


def _kernel(
    alike: Mapping[str, np.ndarray], views: Mapping[str, float], columns: Any = slice(None)
) -> np.ndarray:
    total = sum(
        np.float32(tuned.SHARPNESS * weight) * alike[name][:, columns] for name, weight in views.items()
    )
    return np.exp(total - np.float32(tuned.SHARPNESS))
