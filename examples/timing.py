"""Does discarding timing help with handwriting, and hurt with speech?

Usage: python examples/timing.py DATA, where DATA holds character-trajectories/ and spoken-digits/.
Every item is first stretched evenly to 40 frames. The figure is the accuracy of the nearest of three
examples.
"""

import numpy as np
from labelled import accuracy, data_folder, letters, print_row, sounds
from scipy.interpolate import make_interp_spline

from arcwise.geometry import elastic, warp
from arcwise.views.analysis import Analysis
from arcwise.views.curves import levels, loud_span


def stretched(frames):
    return make_interp_spline(np.linspace(0, 1, len(frames)), frames, k=1)(np.linspace(0, 1, 40))


def judge(name, curves, moves, ground, labels, groups):
    """Warping takes ``moves``; the elastic distance takes the curves, and finds their velocities itself."""
    shape, timing = (elastic.pairwise(curves, part=part, ground=ground) for part in ("shape", "timing"))
    matrices = [
        warp.pairwise(moves, ground=ground, band=0),
        warp.pairwise(moves, ground=ground),
        shape,
        np.hypot(shape / shape.mean(), timing / timing.mean() / 2),
    ]
    print_row(name, *(f"{accuracy(matrix, labels, groups):.3f}" for matrix in matrices))


if __name__ == "__main__":
    data = data_folder(__doc__)
    print("| Set | Lockstep | Warping | Elastic shape | Shape and timing |")
    strokes, *truth = letters(data / "character-trajectories", 20)
    paths = [stretched(stroke.points) for stroke in strokes]
    paths = [path / np.linalg.norm(np.diff(path, axis=0), axis=1).sum() for path in paths]
    judge("Handwriting", paths, [np.diff(path, axis=0) for path in paths], "euclidean", *truth)

    clips, labels, speakers = sounds(data / "spoken-digits", 40)
    powers = map(Analysis.choose(clips).power, clips)
    curves = [stretched(levels(power[loud_span(power)])) for power in powers]
    judge("Speech, new speakers", curves, curves, "fisher_rao", labels, speakers)
    judge("Speech, any speaker", curves, curves, "fisher_rao", labels, np.arange(len(labels)))
