"""Compare, recognise and find sounds and other signals from a handful of examples, by geometry.

Each name is imported when it is first used, so that ``import arcwise`` loads no numba or scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arcwise.version import __version__ as __version__

if TYPE_CHECKING:
    from arcwise.errors import InputError as InputError
    from arcwise.errors import InputWarning as InputWarning
    from arcwise.io.dataset import Dataset as Dataset
    from arcwise.io.frames import to_frame as to_frame
    from arcwise.io.options import ReadOptions as ReadOptions
    from arcwise.io.tables import read_table as read_table
    from arcwise.io.tables import write_table as write_table
    from arcwise.models.comparing.clusters import cluster as cluster
    from arcwise.models.comparing.distances import compare as compare
    from arcwise.models.comparing.distances import compare_all as compare_all
    from arcwise.models.comparing.distances import distance as distance
    from arcwise.models.comparing.distances import pairwise as pairwise
    from arcwise.models.extractor import FeatureExtractor as FeatureExtractor
    from arcwise.models.finder import Finder as Finder
    from arcwise.models.hyperbolic import HyperbolicClassifier as HyperbolicClassifier
    from arcwise.models.loading import load as load
    from arcwise.models.monitor import Monitor as Monitor
    from arcwise.models.recognizer import Recognizer as Recognizer
    from arcwise.models.segmenter import segment as segment
    from arcwise.signals.clicks import Clicks as Clicks
    from arcwise.signals.curve import Curve as Curve
    from arcwise.signals.event import Event as Event
    from arcwise.signals.series import Series as Series
    from arcwise.signals.sound import Sound as Sound
    from arcwise.signals.stroke import Stroke as Stroke
    from arcwise.study.describe import describe as describe
    from arcwise.study.naming import Naming as Naming
    from arcwise.study.review import Review as Review
    from arcwise.study.surveying import survey as survey
    from arcwise.views.features import features as features
    from arcwise.views.view import View as View
    from arcwise.workflows.contrast import contrast as contrast
    from arcwise.workflows.copying import copying as copying
    from arcwise.workflows.discover import discover as discover
    from arcwise.workflows.evaluate import evaluate as evaluate
    from arcwise.workflows.examples import read_examples as read_examples
    from arcwise.workflows.features import feature_table as feature_table
    from arcwise.workflows.measure import measure as measure
    from arcwise.workflows.scoring import score_hits as score_hits
    from arcwise.workflows.search import search as search
    from arcwise.workflows.transitions import transitions as transitions
    from arcwise.workflows.watch import trend as trend
    from arcwise.workflows.watch import watch as watch

_HOMES = {
    "Clicks": "signals.clicks",
    "Curve": "signals.curve",
    "Dataset": "io.dataset",
    "Event": "signals.event",
    "FeatureExtractor": "models.extractor",
    "Finder": "models.finder",
    "HyperbolicClassifier": "models.hyperbolic",
    "InputError": "errors",
    "InputWarning": "errors",
    "Monitor": "models.monitor",
    "ReadOptions": "io.options",
    "Recognizer": "models.recognizer",
    "Series": "signals.series",
    "Sound": "signals.sound",
    "Stroke": "signals.stroke",
    "View": "views.view",
    "cluster": "models.comparing.clusters",
    "compare": "models.comparing.distances",
    "compare_all": "models.comparing.distances",
    "contrast": "workflows.contrast",
    "copying": "workflows.copying",
    "distance": "models.comparing.distances",
    "evaluate": "workflows.evaluate",
    "feature_table": "workflows.features",
    "features": "views.features",
    "load": "models.loading",
    "pairwise": "models.comparing.distances",
    "read_examples": "workflows.examples",
    "read_table": "io.tables",
    "score_hits": "workflows.scoring",
    "search": "workflows.search",
    "to_frame": "io.frames",
    "segment": "models.segmenter",
    "measure": "workflows.measure",
    "Review": "study.review",
    "survey": "study.surveying",
    "Naming": "study.naming",
    "describe": "study.describe",
    "discover": "workflows.discover",
    "watch": "workflows.watch",
    "trend": "workflows.watch",
    "transitions": "workflows.transitions",
    "write_table": "io.tables",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arcwise' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"arcwise.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
