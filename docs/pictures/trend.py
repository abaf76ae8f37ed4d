"""Draw trend.png, from the log that ``python -m benchmarks.month --keep FOLDER`` leaves.

Run as ``python -m docs.pictures.trend FOLDER/log``.
"""

import sys
from pathlib import Path

from arcwise import trend
from arcwise.report.figures import save_figure, styled
from arcwise.report.trend import trend_figure

month = trend(sys.argv[1])
with styled():
    save_figure(trend_figure(month.scores, month.alarms), Path(__file__).with_suffix(".png"))
