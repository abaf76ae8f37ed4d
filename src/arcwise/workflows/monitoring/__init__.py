"""The parts of ``arcwise watch`` and ``arcwise trend``.

``_normal`` learns and dismisses. ``_log`` follows the ``_sources``, and hands each alarm to the user's
``_command`` and to the ``_logbook`` on disk, from which the ``_trend`` is read.
"""

from arcwise.workflows.monitoring._command import AlarmCommand
from arcwise.workflows.monitoring._log import Log, Stream, alarm_fields
from arcwise.workflows.monitoring._logbook import Logbook
from arcwise.workflows.monitoring._normal import dismissed, learn, logged_sounds
from arcwise.workflows.monitoring._trend import Logged, Trend

__all__ = [
    "AlarmCommand",
    "Log",
    "Logbook",
    "Logged",
    "Stream",
    "Trend",
    "alarm_fields",
    "dismissed",
    "learn",
    "logged_sounds",
]
