import numpy as np
from scipy.ndimage import find_objects, label

from arcwise.detection.components import Ladder, _component_tree, component_tree, shapes


def test_the_component_tree_holds_each_distinct_stretch_over_each_threshold(rng):
    envelope = np.exp(np.convolve(rng.normal(0.2, 1, 400), np.hanning(12), "same")).astype(np.float32)
    levels = 1 + 0.1 * 2.0 ** np.arange(40)
    nodes = component_tree(envelope, Ladder(levels, 1.3 * levels, 3, 300, 1.12))
    expected, made = [], np.full(400, np.inf)
    for level in levels:
        for (span,) in find_objects(label(envelope > level)[0]):
            length, is_prominent = (
                span.stop - span.start,
                envelope[span].max() >= 1.3 * level,
            )
            if is_prominent and 3 <= length <= min(300, made[span.start] / 1.12):
                expected.append([span.start, span.stop])
                made[span] = length
    assert sorted(nodes[:, :2].tolist()) == sorted(expected)
    assert (
        _component_tree(envelope, levels, 1.3 * levels, 3.0, 300.0, 1.12, np.empty((2, 4))) == len(nodes) > 20
    )


def test_shapes_agree_with_slices(rng):
    curve = rng.random(100).astype(np.float32)
    found = shapes(curve[None], np.array([40]), np.array([50]))
    own, sides = curve[40:50], (curve[39::-1], curve[50:])
    top, scale = own.argmax(), own.max() + 0.1
    valley = max((np.maximum.accumulate(half) - half).max(initial=0) for half in (own[:top], own[:top:-1]))
    gaps = [min(edge, side[:4].min()) for edge, side in zip(own[[0, -1]], sides)]
    shares = [own.mean(), valley, own[0], own[-1], *gaps, *(side[:6].mean() for side in sides)]
    around, skew = max(side[:20].max() for side in sides), np.mean(own * np.linspace(-0.45, 0.45, 10))
    expected = [own.max() ** 0.5, *np.divide(shares, scale), np.log((around + 0.1) / scale), skew / scale]
    np.testing.assert_allclose(found[0, 0], expected, atol=1e-5)
