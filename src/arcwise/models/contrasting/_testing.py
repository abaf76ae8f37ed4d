"""Permutation tests on individuals' means, corrected together by the least p (Westfall and Young, 1993)."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import betainc

from arcwise.compute.threads import chunks
from arcwise.models.contrasting._design import Design
from arcwise.models.contrasting._effects import label_means, squared_effect
from arcwise.models.contrasting._profile import Profile, principal_axes

LEVEL = 0.05
RELABELLINGS, MAP_RELABELLINGS = 9999, 999
_SHRINKAGE = 0.3  # Of the mean variance along the axes that the rows span.


def tested(profile: Profile, design: Design) -> tuple[float, dict[str, float]]:
    """The p-value of any difference, and that of each part. What a recorder could make is not believed."""
    distances = label_distances(profile, design)
    believed = [name for name, own in distances.items() if own.max() >= profile.least.get(name, 0)]
    if not believed:
        return 1.0, dict.fromkeys(profile.parts, 1.0)
    names, features = zip(*profile.parts.items(), *profile.simple.items())
    # The parts together show a change that breaks their usual relations. The believed ones must show it too.
    joint = [profile.points(own) for own in dict.fromkeys([tuple(profile.parts), tuple(believed)])]
    found = p_values(design, [steady_means(design, rows) for rows in (*features, *joint)])
    apart, together = np.split(found, [len(names)])
    by_part = {name: float(apart[np.array(names) == name].min()) for name in believed}
    p_value = min(float(together.max()), *by_part.values())
    if by_part.get("pitch", 1) <= LEVEL:
        by_part |= dict.fromkeys(_due_to_pitch(profile, design, distances), 1.0)
    return p_value, dict.fromkeys(profile.parts, 1.0) | by_part


def label_distances(profile: Profile, design: Design) -> dict[str, np.ndarray]:
    """By part, for each pair of labels."""
    return {name: pdist(label_means(design, design.means(rows))) for name, rows in profile.parts.items()}


def _due_to_pitch(profile: Profile, design: Design, distances: Mapping[str, np.ndarray]) -> list[str]:
    """The parts whose difference may be a trace of that of pitch. A trace cannot have the larger effect."""

    def effect(name: str) -> float:
        return squared_effect(design, design.means(profile.parts[name]), np.ones(len(design.labels), bool))

    return [
        name
        for name, share in profile.leaks.items()
        if all(distances[name] < share * distances["pitch"]) and effect(name) < effect("pitch")
    ]


def steady_means(design: Design, rows: np.ndarray) -> np.ndarray:
    """Each cell's mean, shrunk along the axes on which one individual's calls vary (within-class whitening).

    Individuals vary in much the same ways, and are too few to show which those are.
    """
    means = design.means(rows)
    squares, axes = principal_axes(rows - means[design.cells])
    usual = _SHRINKAGE * squares.sum() / np.clip(len(rows) - len(means), 1, rows.shape[1]) + 1e-12
    return means + (means @ axes * (np.sqrt(usual / (squares + usual)) - 1)) @ axes.T


def p_values(design: Design, parts: Sequence[np.ndarray]) -> np.ndarray:
    """Of each part, from a row for each cell. The least is that of any difference at all."""
    drawn = design.relabellings(RELABELLINGS)
    chances = np.array([_chances(drawn, design.centred(own)) for own in parts])
    order = chances[:, 0].argsort(kind="stable")
    # Stepping down: each part is held against the luckiest of itself and those that stood out less.
    luckiest = np.minimum.accumulate(chances[order[::-1]])[::-1]
    found = np.empty(len(parts))
    found[order] = np.maximum.accumulate((luckiest <= chances[order, :1]).mean(axis=1))
    return found.clip(design.least_p)


def differing(design: Design, pictures: np.ndarray, level: float) -> np.ndarray:
    """The places in the cells' pictures at which the labels differ, with that risk of any false one."""
    centred = design.centred(pictures.reshape(len(pictures), -1))
    squares = np.square(centred).sum(axis=0)
    scaled = centred / np.sqrt(squares + 0.1 * squares.mean() + 1e-30)
    between = _between(design.relabellings(MAP_RELABELLINGS), scaled).round(9)
    least = np.quantile(between.max(axis=1), 1 - level, method="higher")
    return (between[0] > least).reshape(pictures.shape[1:])


def _chances(drawn: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """A p-value for each relabelling, by the beta distribution with their moments.

    Their ranks would not do: with few individuals, some relabelling is the best for every part, and ties.
    """
    whitened = _whitened(centred)
    most = np.square(whitened[:, : drawn.max()]).sum()
    traces = (_between(drawn, whitened).sum(axis=1) / (most or 1)).clip(0, 1).round(9)
    if (variance := traces.var()) < 1e-12:
        return np.ones(len(traces))
    size = max(traces.mean() * (1 - traces.mean()) / variance - 1, 1e-3)
    return betainc(size * (1 - traces.mean()), size * traces.mean(), 1 - traces)


def _whitened(centred: np.ndarray) -> np.ndarray:
    """Then the sum of squares between labels is Pillai's trace, regularised. The labels play no part."""
    squares, axes = principal_axes(centred)
    return centred @ axes / np.sqrt(squares + _SHRINKAGE * squares.sum() / max(len(squares), 1))


def _between(drawn: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """The sum of squares between labels, by relabelling and column."""
    sizes = np.bincount(drawn[0])
    return np.vstack(
        [
            sum(np.square((some == label) @ centred) / size for label, size in enumerate(sizes))
            for some in chunks(drawn, 1000)
        ]
    )
