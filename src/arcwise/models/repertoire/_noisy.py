"""Types that are only another type heard through more noise."""

from collections.abc import Iterator

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.models.repertoire import _settings as tuned
from arcwise.models.repertoire._types import NOISE, separation
from arcwise.models.repertoire._vectors import UnitVectors
from arcwise.views.noise import noise_behind, with_noise


def noisy_merges(labels: np.ndarray, positions: np.ndarray, space: UnitVectors) -> dict[int, int]:
    """The label that each is to have. The units are at these positions.

    A few units of a clearer type are given the noise of the other's. If that leaves no gap, the two are one.
    """
    kinds = np.unique(labels[labels != NOISE]).tolist()
    merged = {kind: kind for kind in (*kinds, NOISE)}
    members = {kind: positions[labels == kind] for kind in kinds}
    probes = {
        kind: space.surrounded(evenly(own.tolist(), tuned.NOISE_PROBES)) for kind, own in members.items()
    }
    noises = {
        kind: np.array([noise_behind(space.analysis, one) for one in own]) for kind, own in probes.items()
    }
    usual = {kind: np.log10(np.median(own, axis=0) + tuned.LEAST_NOISE) for kind, own in noises.items()}
    means = {kind: space.vectors[own].mean(axis=0) for kind, own in members.items()}

    def separations(noisy: int) -> Iterator[tuple[float, int]]:
        clearer = (kind for kind in kinds if np.quantile(usual[noisy] - usual[kind], 0.9) > tuned.NOISIER)
        rng = np.random.default_rng(0)
        for kind in sorted(clearer, key=lambda own: np.square(means[own] - means[noisy]).sum())[
            : tuned.TRIED
        ]:
            added = np.resize(noises[noisy], noises[kind].shape) - np.median(noises[kind], axis=0)
            sounds = [with_noise(space.analysis, one.call, own, rng) for one, own in zip(probes[kind], added)]
            yield separation(space.of(sounds), space.vectors[members[noisy]]), kind

    for noisy in kinds:
        for kind in (kind for level, kind in separations(noisy) if level < tuned.ONE_IN_NOISE):
            merged = {own: merged[kind] if now == merged[noisy] else now for own, now in merged.items()}
    return merged
