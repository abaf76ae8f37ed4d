"""The largest disagreement with Ripser, GUDHI, fdasrsf and librosa, on real recordings and handwriting.

Run from the repository's root: python -m benchmarks.agreement.shapes
"""

from itertools import pairwise

import gudhi
import gudhi.hera
import librosa
import numpy as np
from ripser import ripser

import arcwise
from arcwise import Sound
from arcwise.geometry import elastic, topology
from arcwise.views import contours
from benchmarks import usual_features
from benchmarks.shapes import fdasrsf_warp, real_clouds, spread, strokes, tone_cloud


def report(name, gaps):
    print(f"{name:72} {np.max(gaps):8.1e}   over {len(gaps)}", flush=True)


def gudhi_diagrams(cloud):
    tree = gudhi.RipsComplex(points=cloud).create_simplex_tree(max_dimension=1)
    tree.collapse_edges(3)  # Keeps the diagrams, and saves listing 20 million triangles.
    tree.expansion(2)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=tree.dimension() < 2)
    return [tree.persistence_intervals_in_dimension(k).reshape(-1, 2) for k in (0, 1)]


def diagrams():
    clouds = [*real_clouds(40), tone_cloud(440), tone_cloud(1000)]
    ours = [topology.persistence(cloud) for cloud in clouds]
    for peer, theirs in ("GUDHI", gudhi_diagrams), ("Ripser", lambda cloud: ripser(cloud)["dgms"]):
        gaps = [max(map(topology.bottleneck, found, theirs(cloud))) for found, cloud in zip(ours, clouds)]
        report(f"Diagrams of 500 points, bottleneck distance to {peer}'s", gaps)

    pairs = [(a[k], b[k]) for a, b in pairwise(ours[:40]) for k in (0, 1)]
    gaps = [abs(topology.bottleneck(*pair) - gudhi.bottleneck_distance(*pair, 0)) for pair in pairs]
    report("Bottleneck distance, against GUDHI", gaps)
    for p in 1, 2:
        gaps = [
            abs(
                gudhi.hera.wasserstein_distance(*pair, order=p, delta=1e-6) / topology.wasserstein(*pair, p=p)
                - 1
            )
            for pair in pairs[::5]
        ]
        report(f"Wasserstein distance of order {p}, relative to GUDHI's Hera asked for 1e-6", gaps)


def shape_under(warp, w, z):
    """The L2 distance between two velocity functions, once the second is warped. The integral is exact."""
    grid = np.linspace(0, 1, len(warp))
    cuts = np.union1d(grid, np.interp(grid, warp, grid))
    warped = np.interp(cuts, grid, warp)
    rows, columns = (
        ((at[1:] + at[:-1]) / 2 * len(w)).astype(int).clip(0, len(w) - 1) for at in (cuts, warped)
    )
    gaps = np.sqrt(np.diff(cuts))[:, None] * w[rows] - np.sqrt(np.diff(warped))[:, None] * z[columns]
    return np.sqrt(len(w)) * np.linalg.norm(gaps)


def warps():
    """fdasrsf interpolates velocities where we hold them steady, so the two agree only on a fine grid."""
    for points in 50, 200:
        excess = {"has no pause": [], "pauses, as fdasrsf's cannot": []}
        for a, b in pairwise(strokes(600, points)):
            found = elastic.distance(a, b, ground="euclidean")
            w, z = (elastic.srvf(curve, ground="euclidean") for curve in (a, b))
            kind = list(excess)[not np.diff(found.warp, axis=0).all()]
            excess[kind].append(shape_under(fdasrsf_warp(w, z), w, z) / found.shape - 1)
        for kind, found in excess.items():
            low, middle, high = np.percentile(found, [0, 50, 100])
            print(f"Elastic, {len(found)} pairs of {points} points where our warp {kind}: ", end="")
            print(f"fdasrsf's leaves {low:.2%} to {high:.2%} more shape, median {middle:.2%}")


def features():
    sounds = [Sound.read(path) for path in spread("esc10/*/*.ogg", 20) + spread("british-birds/*/*.flac", 20)]
    theirs = np.array([usual_features.features(sound.samples, sound.rate) for sound in sounds])
    gaps = np.abs(np.concatenate([arcwise.features([sound]) for sound in sounds]) - theirs)
    report("Covariance and trajectory columns, against librosa and logm", gaps[:, :140].max(axis=1))
    report("Topology columns, against Ripser", gaps[:, 140:].max(axis=1))


def pitch():
    sounds = [Sound.read(path) for path in spread("spoken-digits/*/*.wav", 130)]
    options = {"fmin": 60, "fmax": 500, "sr": 8000, "frame_length": 512, "hop_length": 80}
    ours = [contours.pitch(sound).values for sound in sounds]
    theirs = [librosa.pyin(sound.samples, **options)[0][: len(own)] for sound, own in zip(sounds, ours)]
    ours, theirs = np.concatenate(ours), np.concatenate(theirs)
    both = ~np.isnan(ours + theirs)
    close = np.abs(12 * np.log2(ours / theirs)[both]) < 1
    print(f"Pitch: within a semitone of librosa's pYIN in {close.mean():.1%} of {both.sum()} shared frames")
    print(f"Voiced frames: ours {np.isfinite(ours).sum()}, pYIN's {np.isfinite(theirs).sum()}")


if __name__ == "__main__":
    for check in diagrams, warps, features, pitch:
        check()
