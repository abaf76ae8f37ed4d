"""Telling when a machine's sound has changed, and how.

Each window of sound is measured (``_features``, ``_faults``) and set against the nearest normal state
(``_states``, ``_normal``). Stretches of windows are compared with normal ones (``_stretches``), on a scale
from cross-validation (``_folds``) and from how the takes differ (``_takes``). ``_scorer`` does this for clips
and streams. Surprising windows are joined (``_episodes``), and those that last become alarms (``_alarms``).
Their ``_change`` is put into words (``_reasons``). Each minute is summed up too (``_scores``).
"""

from arcwise.models.monitor._alarms import Alarm, Watch
from arcwise.models.monitor._episodes import DEAD
from arcwise.models.monitor._estimator import Monitor
from arcwise.models.monitor._scores import Score
from arcwise.models.monitor._sensitivity import Sensitivity

__all__ = ["DEAD", "Alarm", "Monitor", "Score", "Sensitivity", "Watch"]
