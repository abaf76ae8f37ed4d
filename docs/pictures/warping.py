"""Draws alignment.png and dendrogram.png."""

from pathlib import Path

from arcwise import Sound
from arcwise.models.comparing.clusters import cluster
from arcwise.models.comparing.distances import compare
from arcwise.report.alignment import alignment_figure
from arcwise.report.dendrogram import dendrogram_figure
from arcwise.report.figures import save_figure
from arcwise.signals.synthesis import call, calls

HERE = Path(__file__).parent

takes = {"first.wav": call("warble", 1, snr=45), "second.wav": call("warble", 4, scale=1.26, snr=45)}
a, b = (Sound(take.samples, take.rate, name=name) for name, take in takes.items())
figure = alignment_figure(compare(a, b, pitch_range=6))
figure.set_dpi(90)
save_figure(figure, HERE / "alignment.png")

sounds, labels = calls(3, 0)
figure = dendrogram_figure(cluster(sounds), [f"{label}-{at % 3 + 1}.wav" for at, label in enumerate(labels)])
figure.set_dpi(90)
save_figure(figure, HERE / "dendrogram.png")
