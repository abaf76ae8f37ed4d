"""Draws persistence.png."""

from pathlib import Path

import numpy as np

from arcwise.geometry import topology
from arcwise.report.figures import save_figure
from arcwise.report.persistence import persistence_figure

t = np.arange(16000) / 16000
hum = np.sin(2 * np.pi * 437 * t) + 0.8 * np.sin(2 * np.pi * 874 * t)
cloud = topology.signal_cloud(hum + 0.08 * np.random.default_rng(0).normal(size=len(t)), rate=16000)
save_figure(persistence_figure(cloud), Path(__file__).with_name("persistence.png"))
