"""Telling when a machine's sound has changed, and how.

Sound is cut into windows (``_windows``), and each is measured (``_meter``). Normal windows are sorted into
states (``_states``), each with a centre and a spread (``_baseline``), and held-out ones say how rare a
distance is (``_tails``, ``_normal``). A judge scores a recording window by window (``_sensor``), surprising
windows are joined into alarms (``_alarms``), and each is put into words (``_reasons``).
"""

from arcwise.models.monitor._alarms import Alarm, Watch
from arcwise.models.monitor._estimator import Monitor

__all__ = ["Alarm", "Monitor", "Watch"]
