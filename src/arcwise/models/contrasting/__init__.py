"""Whether, how much and how some groups of calls differ."""

from arcwise.models.contrasting._contrast import Contrast, Part, contrasted
from arcwise.models.contrasting._design import Design
from arcwise.models.contrasting._effects import Estimate
from arcwise.models.contrasting._profile import of_clicks, of_readings
from arcwise.models.contrasting._sounds import of_sounds

__all__ = ["Contrast", "Design", "Estimate", "Part", "contrasted", "of_clicks", "of_readings", "of_sounds"]
