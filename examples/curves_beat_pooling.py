"""Do curves of spectra, compared by warping, beat one pooled spectrum?

Usage: python examples/curves_beat_pooling.py DATA, where DATA holds the five sets named below.
Both sides get the same frames and the same ground. The figure is the accuracy of the nearest of three
examples.
"""

from labelled import accuracy, data_folder, print_row, sounds

from arcwise.geometry import simplex, warp
from arcwise.views.analysis import Analysis
from arcwise.views.curves import levels, loud_span

SETS = {"spoken-digits": 40, "finch": 25, "british-birds": 6, "esc10": 20, "cwru-bearing": 20}


def judge(folder, most):
    clips, labels, groups = sounds(folder, most)
    analysis = Analysis.choose(clips)
    powers = [power[loud_span(power)] for power in map(analysis.power, clips)]
    for curves in powers, [levels(power, whitening=0) for power in powers]:
        pooled = [simplex.pool(curve)[None] for curve in curves]
        yield from (accuracy(warp.pairwise(each), labels, groups) for each in (pooled, curves))


if __name__ == "__main__":
    data = data_folder(__doc__)
    print("| Set | Power, pooled | Power, warped | Fourth root, pooled | Fourth root, warped |")
    for name, most in SETS.items():
        print_row(name, *(f"{score:.2f}" for score in judge(data / name, most)))
