"""The largest disagreement with pyRiemann, geoopt and SciPy, on birdsong.

Run from the repository's root: python -m benchmarks.agreement.manifolds
"""

from functools import partial

import numpy as np

from arcwise import Sound
from arcwise.geometry import poincare, spd
from arcwise.views.analysis import Analysis
from benchmarks.manifolds import poincare_pairs, simplex_pairs, spd_pairs
from benchmarks.timing import DATA


def report(title, pairs):
    print(title)
    for name, calls in pairs.items():
        ours, theirs = (np.asarray(call()) for call in calls)
        print(f"  {name:36} {np.abs(ours - theirs).max():8.1e}   among values up to {np.abs(ours).max():.3g}")


def distance_by_singular_values(a, b):
    """The affine-invariant distance by a slow route that never squares the condition number."""
    relative = np.linalg.solve(np.linalg.cholesky(a), np.linalg.cholesky(b))
    return 2 * np.linalg.norm(np.log(np.linalg.svdvals(relative)), axis=-1)


def main():
    sounds = [Sound.read(path) for path in sorted(DATA.glob("british-birds/*/*.flac"))]
    analysis = Analysis.choose(sounds)
    power = np.stack([analysis.power(sound, bands=64) for sound in sounds]).astype(float)
    levels = 10 * np.log10(np.maximum(power.mT, 1e-8))
    for side in 16, 32:
        matrices = spd.band_covariance(levels, side)
        title = f"pyRiemann: {len(sounds)} covariances of {side} bands"
        others = np.roll(matrices, 50, axis=0)
        pairs = spd_pairs(matrices, others)
        exact = partial(distance_by_singular_values, matrices, others)
        ours, theirs = pairs["distance, affine_invariant"]
        report(
            title, pairs | {"ours against an SVD": (ours, exact), "theirs against an SVD": (theirs, exact)}
        )

    spectra = levels.mean(axis=-1)
    vectors = (spectra - spectra.mean(axis=0)) / spectra.std(axis=0) / 10
    points = poincare.exp0(vectors)
    radius = np.linalg.norm(points, axis=1).max()
    title = f"geoopt: {len(points)} mean spectra in the ball, out to radius {radius:.3f}"
    report(title, poincare_pairs(points, np.roll(points, 50, axis=0), vectors[::-1] / 10))
    frames = power[:, 20]
    report(f"geoopt and SciPy: {len(frames)} spectra", simplex_pairs(frames, np.roll(frames, 50, axis=0)))


if __name__ == "__main__":
    main()
