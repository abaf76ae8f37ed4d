"""Written by ``tuning/monitor.py``."""

LOCATION = -1.11  # Of the logistic law of the evidence in unseen normal sound.
SCALE = 0.67  # Of the same.
SHIFT = 0.28  # Evidence added for each doubling of the span.

# The views whose evidence was summed, and the machines that it came from.
VIEWS = [
    "level",
    "spectrum",
    "lines",
    "bands",
    "peaks",
    "fluctuation",
    "modulation",
]
DATA = [
    "car-engine-01",
    "car-engine-02",
    "drone-motor-m1",
    "mimii-fan-00",
    "mimii-fan-02",
    "mimii-fan-04",
    "mimii-pump-00",
    "mimii-pump-02",
    "mimii-pump-04",
    "mimii-slider-00",
    "mimii-slider-02",
    "mimii-slider-04",
    "mimii-valve-00",
    "mimii-valve-02",
    "mimii-valve-04",
]
