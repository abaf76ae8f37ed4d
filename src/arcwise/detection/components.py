"""Candidate sounds: the component tree of an envelope, and how an envelope runs in and around a span."""

from typing import Any, NamedTuple

import numpy as np

from arcwise.compute.jit import kernel

SHAPE = (
    *("peak", "mean", "valley", "start", "end"),
    *("gap before", "gap after", "before", "after", "around", "skew"),
)


class Ladder(NamedTuple):
    """The thresholds of a component tree, and which stretches over them count. Lengths are in frames."""

    thresholds: np.ndarray  # Rising.
    peaks: np.ndarray  # The least peak of a stretch over each.
    shortest: float
    longest: float
    alike: float  # A stretch is a node of its own if the last one around its peak was this much longer.


def component_tree(envelope: np.ndarray, ladder: Ladder) -> np.ndarray:
    """A row for each distinct stretch over a threshold.

    It holds the first frame, the stop, how many rungs it lasts, and how much longer it was a rung lower.
    """
    nodes = np.empty((len(envelope), 4))
    limits = float(ladder.shortest), float(ladder.longest), ladder.alike
    while (total := _component_tree(envelope, ladder.thresholds, ladder.peaks, *limits, nodes)) > len(nodes):
        nodes = np.empty((total, 4))
    return nodes[:total]


def shapes(curves: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """``(spans, curves, SHAPE)``, for curves in bels over the background: mostly shares of the peak."""
    found = np.empty((len(firsts), len(curves), len(SHAPE)), np.float32)
    _shapes(curves, firsts, stops, found)
    return found


@kernel
def _component_tree(
    envelope: np.ndarray,
    thresholds: np.ndarray,
    peaks: np.ndarray,
    shortest: float,
    longest: float,
    alike: float,
    nodes: np.ndarray,
) -> int:
    """Returns the number of nodes, which may be more than ``nodes`` holds."""
    count, total = len(envelope), 0
    # Depth first: (first, stop, the rung, the node that the stretch last made, and its length).
    stack, depth = np.empty((count // 2 + 2, 5)), 1
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3], stack[0, 4] = 0, count, 0, -1, np.inf
    while depth:
        depth -= 1
        first, stop, rung = int(stack[depth, 0]), int(stack[depth, 1]), int(stack[depth, 2])
        parent, made, at = int(stack[depth, 3]), stack[depth, 4], first
        while at < stop and rung < len(thresholds):
            start, peak = at, 0.0
            while at < stop and envelope[at] > thresholds[rung]:
                peak, at = max(peak, envelope[at]), at + 1
            length, at = at - start, at + 1
            if length < shortest or peak < peaks[rung]:
                continue
            node, own = parent, made
            if length * alike > made:
                if node < len(nodes):
                    nodes[node, 2] += 1
            elif length <= longest:
                node, own, total = total, length, total + 1
                if node < len(nodes):
                    nodes[node, 0], nodes[node, 1] = start, start + length
                    nodes[node, 2], nodes[node, 3] = 1, min((stop - first) / length, 10)
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = start, start + length, rung + 1
            stack[depth, 3], stack[depth, 4] = node, own
            depth += 1
    return total


@kernel
def _shapes(curves: np.ndarray, firsts: np.ndarray, stops: np.ndarray, shapes: np.ndarray) -> None:
    count = curves.shape[1]
    for node in range(len(firsts)):
        first, stop = firsts[node], stops[node]
        length = stop - first
        for kind in range(len(curves)):
            curve, top, total, moment = curves[kind], first, 0.0, 0.0
            for at in range(first, stop):
                top = at if curve[at] > curve[top] else top
                total, moment = total + curve[at], moment + curve[at] * ((at - first + 0.5) / length - 0.5)
            peak, valley, around = curve[top], 0.0, 0.0
            scale, row = max(peak, 0) + 0.1, shapes[node, kind]
            for side in range(2):
                edge, way = (first, 1) if side == 0 else (stop - 1, -1)
                highest = curve[edge]
                for at in range(edge, top, way):
                    highest = max(highest, curve[at])
                    valley = max(valley, highest - curve[at])
                gap, beside = curve[edge], 0.0
                for away in range(1, 2 * length + 1):
                    at = edge - way * away
                    value: Any = curve[at] if 0 <= at < count else np.float32(0)
                    gap = min(gap, value) if away <= length // 5 + 2 else gap
                    beside += value if away <= length // 2 + 1 else 0.0
                    around = max(around, value)
                row[3 + side], row[5 + side] = curve[edge] / scale, gap / scale
                row[7 + side] = beside / (length // 2 + 1) / scale
            row[0], row[1], row[2] = np.sqrt(max(peak, 0)), total / length / scale, valley / scale
            row[9], row[10] = np.log((around + 0.1) / scale), moment / length / scale
