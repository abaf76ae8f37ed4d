"""Find a sound in long recordings from a few examples."""

from arcwise.detection.sections import Section
from arcwise.models.finder._apart import detectors_digest, uncontested, with_rivals
from arcwise.models.finder._detector import Detector
from arcwise.models.finder._examples import Example
from arcwise.models.finder._finder import Finder
from arcwise.models.finder._plan import Resolutions
from arcwise.models.finder._reading import as_entry
from arcwise.models.finder._search import hits
from arcwise.models.finder._storage import saved_examples

__all__ = [
    "Detector",
    "Example",
    "Finder",
    "Resolutions",
    "Section",
    "as_entry",
    "detectors_digest",
    "hits",
    "saved_examples",
    "uncontested",
    "with_rivals",
]
