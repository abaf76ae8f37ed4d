"""Draws covariance.png and taxonomy.png."""

from pathlib import Path

import numpy as np

from arcwise.report.covariance import covariance_figure
from arcwise.report.figures import save_figure
from arcwise.report.taxonomy import taxonomy_figure
from arcwise.signals.synthesis import recording
from arcwise.views.analysis import Analysis

HERE = Path(__file__).parent
FAMILIES = {
    ("songbirds", "tits"): ["blue tit", "coal tit", "great tit", "marsh tit"],
    ("songbirds", "crows"): ["jay", "magpie", "rook"],
    ("songbirds", "finches"): ["bullfinch", "goldfinch", "greenfinch"],
    ("songbirds", "wrens"): ["wren"],
    ("shorebirds", "gulls"): ["herring gull", "kittiwake"],
    ("shorebirds", "sandpipers"): ["curlew", "redshank", "snipe"],
    ("owls", "true owls"): ["little owl", "tawny owl"],
    ("owls", "barn owls"): ["barn owl"],
}

sound, _ = recording(5, 5, 1, snr=35)
power = Analysis.choose([sound], hop=0.016).power(sound, bands=64)
save_figure(covariance_figure(10 * np.log10(np.maximum(power.T, 1e-4))), HERE / "covariance.png")
taxonomy = {bird: lineage for lineage, birds in FAMILIES.items() for bird in birds}
figure = taxonomy_figure(taxonomy)
figure.set_size_inches(4.5, 4.5)
save_figure(figure, HERE / "taxonomy.png")
