"""Types that are only other types heard through more noise."""

import numpy as np
from scipy.spatial.distance import cdist

from arcwise.compute.sampling import evenly
from arcwise.models.repertoire import _settings as tuned
from arcwise.models.repertoire._types import NOISE, separation
from arcwise.models.repertoire._vectors import UnitVectors
from arcwise.views.noise import noise_behind, with_noise


def without_noisy_types(labels: np.ndarray, positions: np.ndarray, space: UnitVectors) -> np.ndarray:
    """New labels for the units, which are at these positions.

    A few units of a clearer type are given the noise of another. If that leaves no gap, the noisier is no
    type. It may hold several that the noise has blurred, so each of its units joins the nearest.
    """
    labels, kinds = labels.copy(), np.unique(labels[labels != NOISE]).tolist()
    members = {kind: positions[labels == kind] for kind in kinds}
    probes = {
        kind: space.surrounded(evenly(own.tolist(), tuned.NOISE_PROBES)) for kind, own in members.items()
    }
    noises = {
        kind: np.array([noise_behind(space.analysis, one) for one in own]) for kind, own in probes.items()
    }
    usual = {kind: np.log10(np.median(own, axis=0) + tuned.LEAST_NOISE) for kind, own in noises.items()}
    means = {kind: space.vectors[own].mean(axis=0) for kind, own in members.items()}

    def in_noise(kind: int, noisy: int) -> np.ndarray:
        rng = np.random.default_rng(0)
        added = np.resize(noises[noisy], noises[kind].shape) - np.median(noises[kind], axis=0)
        return space.of(
            [with_noise(space.analysis, one.call, own, rng) for one, own in zip(probes[kind], added)]
        )

    def are_barely_apart(one: int, other: int) -> bool:
        return separation(space.vectors[members[one]], space.vectors[members[other]]) < tuned.BARELY

    for noisy in sorted(kinds, key=lambda kind: -usual[kind].mean()):
        clearer = [kind for kind in kinds if np.quantile(usual[noisy] - usual[kind], 0.9) > tuned.NOISIER]
        clearer = [kind for kind in clearer if kind in labels]
        clearer.sort(key=lambda kind: np.square(means[kind] - means[noisy]).sum())
        heard, own = [in_noise(kind, noisy) for kind in clearer[: tuned.TRIED]], space.vectors[members[noisy]]
        alike = [kind for kind, each in zip(clearer, heard) if separation(each, own) < tuned.ONE_IN_NOISE]
        if alike and noisy in labels:
            heard += [in_noise(kind, noisy) for kind in clearer[tuned.TRIED :]]
            distances = cdist(
                space.vectors[positions[labels == noisy]], [each.mean(axis=0) for each in heard]
            )
            labels[labels == noisy] = np.array(clearer)[distances.argmin(axis=1)]
            # Its units may fill a gap that chance left among the clearer.
            labels[np.isin(labels, [kind for kind in alike[1:] if are_barely_apart(alike[0], kind)])] = alike[
                0
            ]
    return labels
