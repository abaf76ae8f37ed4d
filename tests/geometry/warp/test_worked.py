import numpy as np

from arcwise.geometry import simplex, warp
from tests import worked


def dtw(P, Q, **options):
    found = warp.align(P, Q, **options)
    assert found.distance == warp.distance(P, Q, **options)
    assert abs(found.distance - warp.pairwise([P], [Q], **options)[0, 0]) < 1e-6
    return described(found)


def described(found):
    return {name: getattr(found, name) for name in ("total", "length", "distance", "start", "stop")}


def soft(P, Q, **options):
    functions = {"value": warp.soft_dtw, "divergence": warp.soft_divergence, "alignment": warp.soft_alignment}
    return {name: function(P, Q, **options) for name, function in functions.items()}


OPERATIONS = {
    "lockstep": lambda P, Q, ground: warp.lockstep(P, Q, ground=ground),
    "dtw": dtw,
    "dtw_path": lambda P, Q, ground: warp.align(P, Q, ground=ground).path,
    "cost_matrix": lambda P, Q, ground: warp.cost_matrix(P, Q, ground=ground),
    "accumulated": lambda P, Q, ground: [
        [warp.align(P[: i + 1], Q[: j + 1], ground=ground).total for j in range(len(Q))]
        for i in range(len(P))
    ],
    "warp_gain": lambda P, Q, ground: warp.lockstep(P, Q, ground=ground) / warp.distance(P, Q, ground=ground),
    "dtw_triangle": lambda A, B, C, ground: {
        name: warp.distance(*pair, ground=ground)
        for name, pair in {"ab": (A, B), "bc": (B, C), "ac": (A, C)}.items()
    },
    "subsequence": lambda P, Q, ground: described(warp.subsequence(P, Q, ground=ground)),
    "soft_dtw": soft,
    "joint_roll": lambda p, q, roll: {
        ground: warp.distance([np.roll(p, roll)], [np.roll(q, roll)], ground=ground)
        for ground in simplex.GROUNDS
    },
    "shift_distance": lambda p, q, mode: warp.shift_distance(p, q, mode=mode)._asdict(),
    "shift_dtw": lambda P, Q, mode: dtw(P, Q, mode=mode, max_shift=None),
    "ratios": lambda plain, shifted, other_vowel: {
        "collapse": plain / shifted,
        "separation": other_vowel / shifted,
    },
}


@worked.examples("warp", "shift")
def test_worked_example(example):
    worked.check(example, OPERATIONS)
