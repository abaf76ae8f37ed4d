"""From foreground levels to candidates, each with the evidence for and against it."""

from typing import NamedTuple

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.detection.foreground import Foreground
from arcwise.detection.spans import covered
from arcwise.geometry.sweep import pack, similarities
from arcwise.models.finder._bounds import EnergyBounds
from arcwise.models.finder._context import Context
from arcwise.models.finder._descriptors import MEASURES, Describer, Descriptors
from arcwise.models.finder._rescorer import Rescorer, joined
from arcwise.models.finder._settings import (
    HARD_DECOYS,
    HEARD_LIMIT,
    LONE_SIMILARITY,
    PENALTY,
    PROMISING,
    UNHEARD_LIMIT,
)
from arcwise.models.finder._templates import Templates
from arcwise.models.finder._training_set import TrainingSet

VIEWS = Descriptors._fields[:-1]
EVIDENCE = (
    *("warp mean", "warp best", "bounds overlap", "bounds by energy", "context"),
    *("ridge score", "ridge nearest", "ridge mined", "ridge marked"),
    *(
        f"{view} {statistic}"
        for statistic in ("mean", "best", "among", "nearest", "clutter")
        for view in VIEWS
    ),
    *(f"{measure} {statistic}" for statistic in ("own", "change") for measure in MEASURES),
    *("ridge level", "ridge clutter", "calls fewness", "calls bare", "calls variety", "calls frames"),
)
_NO_WARP = 10.0  # A penalty that leaves only shifts.


class Candidates(NamedTuple):
    spans: np.ndarray  # (n, 2)
    evidence: np.ndarray  # (n, len(EVIDENCE))
    vectors: np.ndarray  # Short unit vectors, to compare candidates with each other.
    nearest: np.ndarray  # The most similar call.

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(*(part[rows] for part in self))


class Matcher:
    """Learns templates, bounds, a rescorer and a context from a training set."""

    def __init__(self, view: Foreground, data: TrainingSet) -> None:
        self._templates = templates = Templates(data.levels, data.calls, view.call)
        frames, count = templates.frames, data.calls.shape[1]
        self._bounds = EnergyBounds(frames.levels, data.calls, view.call)
        negatives, limits, typical = _negatives(data, templates.propose(frames)[0])
        self._describe = Describer(templates, self._bounds.weights, typical)
        self._context = Context(frames.whitened, data.calls, typical, view.call)
        self._calls, others = self._describe(frames, *data.calls), self._describe(frames, *negatives)
        self._packs = pack(self._calls.detail), pack(self._calls.rigid)
        variants = np.concatenate(
            [joined(self._describe(each, *templates.spans)) for each in templates.shifted]
        )
        self._rescorer = rescorer = Rescorer(joined(self._calls), variants, joined(others), limits)
        among = np.where(np.eye(count, dtype=bool), np.nan, self._similarities(self._calls))
        among = np.full_like(among, LONE_SIMILARITY) if count == 1 else among
        clutter = (
            np.sort(self._similarities(others.take(rescorer.is_used)).mean(axis=2))[:, -5:].sum(axis=1) / 5
        )
        self._standing = np.r_[np.nanmean(among, axis=(1, 2)), np.nanmax(among, axis=2).mean(axis=1), clutter]
        self._constants = [rescorer.level, rescorer.clutter, count**-0.5, not data.unmarked.size]
        self._constants += [self._calls.measures[:, -1].std(), np.log(view.call / 16)]
        templates.frames = templates.shifted = None  # type: ignore[assignment]  # Only the fit needs them.

    def __call__(self, levels: np.ndarray) -> Candidates:
        """Search ``(bands, frames)`` levels. Silence is never a candidate."""
        frames = self._templates.prepare(levels)
        found, scores = self._templates.propose(frames)
        sounding = np.r_[0, np.cumsum(levels.max(axis=0) > 0)]
        first, last = sounding[(found[:2] + np.c_[0:2]).clip(0, len(frames.levels)).astype(int)]
        found = found[:, (found[2] + found[3] > 2 * PROMISING) & (last > first)]
        sounds, agreement = self._bounds.propose(frames.levels, found[:2])
        middles = sounds.mean(axis=0).clip(0, len(frames.levels) - 1).astype(int)
        by_energy = np.arange(len(agreement)) >= found.shape[1]
        found = np.vstack([np.c_[found, np.r_[sounds, scores[:, middles]]], agreement, by_energy])
        found = found[:, np.argsort(found[0], kind="stable")]
        described = self._describe(frames, *found[:2])
        alike, count = self._similarities(described), found.shape[1]
        evidence = [
            found[2:],
            self._context(frames.whitened, *found[:2])[None],
            self._rescorer(joined(described)),
            alike.mean(axis=2),
            alike.max(axis=2),
            np.broadcast_to(self._standing[:, None], (len(self._standing), count)),
            described.measures.T,
            (described.measures - np.median(self._calls.measures, axis=0)).T,
            np.broadcast_to(np.c_[self._constants], (len(self._constants), count)),
        ]
        rigid = described.rigid.reshape(count, np.prod(described.rigid.shape[1:]))
        vectors = np.hstack(
            [0.6 * rigid, 0.6 * described.outline, 0.4 * described.texture, 0.12**0.5 * described.spectrum]
        )
        return Candidates(
            found[:2].T,
            np.vstack(evidence, dtype=np.float32, casting="unsafe").T,
            vectors,
            (alike[0] + alike[2]).argmax(axis=1),
        )

    def _similarities(self, described: Descriptors) -> np.ndarray:
        """By view, span and call."""
        count, penalties = len(self._calls.detail), (PENALTY / self._templates.size, _NO_WARP)
        warped = [similarities(*each)[:, :count] for each in zip(described, self._packs, penalties)]
        return np.array(
            [*warped, *(np.einsum("ik,jk->ij", a, b) for a, b in zip(described[2:-1], self._calls[2:-1]))]
        )


def _negatives(data: TrainingSet, proposed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The spans that teach what to reject, a `Rescorer`'s limit for each, and a sample of typical spans."""
    starts, ends = proposed[:2]
    # A counter-example much longer than a call says that none of the sounds within it is one.
    is_broad = np.diff(data.denied, axis=0)[0] > 2 * np.diff(data.calls, axis=0).max()
    within = proposed[:2, covered(np.c_[starts, ends], data.denied[:, is_broad].T) > 0.7]
    denied = np.c_[data.denied[:, ~is_broad], within[:, evenly(range(within.shape[1]), 2 * HARD_DECOYS)]]
    made_up = proposed[:, starts >= data.firsts[-1]]
    hardest = made_up[:2, np.argsort(-made_up[2:].sum(axis=0), kind="stable")[:HARD_DECOYS]]
    limits = np.r_[
        np.full(denied.shape[1], np.inf),
        np.where(data.was_heard, HEARD_LIMIT, UNHEARD_LIMIT),
        np.full(hardest.shape[1], HEARD_LIMIT),
    ]
    typical = np.c_[data.unmarked, made_up[:2, evenly(range(made_up.shape[1]), HARD_DECOYS)]]
    return np.c_[denied, data.unmarked, hardest], limits, typical
