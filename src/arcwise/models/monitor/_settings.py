"""Every number of the monitor that was chosen by trial. ``tuning/monitor.py`` fits those of `_fitted`."""

from typing import NamedTuple

# Windows.
WINDOW = 0.5  # Seconds.
SLOW_RATE, SLOW_WINDOW = 500.0, 1.0  # A sensor under this many Hz gets windows of this many seconds.
HOP = 0.9673  # Of a window. With no overlap, mains hum or a steady beat could be met at one phase only.
FEWEST_SAMPLES = 64  # In a window.
SHARED_BAND = 0.4  # Of the rate: above it, each resampler and recorder rolls off in its own way.

# Features.
SPECTRUM_BANDS, SPECTRUM_FRAMES = 160, 7  # At most, in a window.
LINES = 5  # To a band. The strongest stands for it, so that a tone is not lost in a wide band.
SMOOTHING = 9  # Bands, over which a spectrum's trend is taken.
SHORTEST_SPECTRUM_FRAME = 512  # Samples, under which a window has fewer and longer frames.
ENVELOPE_BANDS, ENVELOPE_FRAMES = 8, 256
MODULATION_BANDS, MODULATION_RATES = 4, 16
MODULATION_CORNER = 6.0  # Cycles a window, under which the rates are spaced evenly.
DYNAMIC_RANGE = 1e-7  # Of a window's power: 70 dB down, where rounding to 16 bits begins to show.
LEAST_FLUCTUATION = 1e-3  # A squared depth of modulation, so that a pure tone has a finite one.
ABSENT = 50.0  # dB under the highest band, or the quietest normal window, which leaves only electronics.
DEAD_CHANNEL = 1e-4  # Of the loudest channel's power.


class ViewSettings(NamedTuple):
    """How one group of features is compared."""

    features: str
    allowance: float  # dB: the standard deviation between takes that is assumed, on top of what was heard.
    pools_peaks: bool = False  # Whether a stretch is summed up by its highest window, and not by the mean.
    narrow: float = 0.0  # The weight of the one most unusual band, beside the mean of all.
    seeks_steady: bool = False  # Whether the bands that vary least count most, and falls as much as rises.
    steepness: float = 1.0  # It starts to count so many times later, and then counts so many times as much.


POWER, TIMING = 0.7, 0.3  # The allowances of the views of each.
VIEWS = {
    "level": ViewSettings("level", POWER),
    "spectrum": ViewSettings("spectrum", POWER, pools_peaks=True, seeks_steady=True),
    "lines": ViewSettings("spectrum", POWER, narrow=1, steepness=2),
    "bands": ViewSettings("bands", POWER, narrow=1, steepness=2),
    "peaks": ViewSettings("peaks", POWER, pools_peaks=True),
    "fluctuation": ViewSettings("fluctuation", TIMING),
    "modulation": ViewSettings("modulation", TIMING, narrow=0.5),
}
# Each begins a family of views that hear much the same, of which only the most surprised counts.
FAMILIES = "level", "spectrum", "fluctuation", "modulation"

# Sensor faults.
FLAT_PIECES, SHORTEST_FLAT_PIECE = 16, 32  # To a window, and in samples: too long to be flat by chance.
FLAT_MARGIN, CLIPPED_MARGIN = 1.5, 4.0  # Times the most that a normal window has.
FEWEST_CLIPPED = 5  # Samples.
DEAD_SHARE = 0.5  # Of a window.
FAULT_SURPRISE = 50.0

# States.
SMALLEST_STATE = 4  # Windows. Sound that switches sooner chatters, and its switches are not excused.
MOST_STATES = 24
MOST_FITTED = 1500  # Windows, pieces or stretches that a step is fitted to, evenly chosen.
LEVEL_STEP = 4.0  # dB. Levels nearer than this are one state, which takes in the levels between them.
SWITCH = 8.0  # dB, as a mean over the bands. A window that straddles states so far apart resembles neither.
BETWEEN = 2.0  # dB, likewise: the most by which such a window lies outside the two.
LEVEL_WEIGHT = 0.1  # Beside a spectrum's shape, in choosing the nearest state.
STATE_GAP = 7.0  # Standard deviations. The halves of an even drift lie 3.5 apart, and of a slow swing 4.1.
TRUST = 4  # The power of their slope in cross-validation, by which the states are weighted.

# Cross-validation.
FEWEST_RECORDINGS = 5  # To hold them out whole. Fewer are cut into at least so many takes.
TAKE = 20  # Windows of sound that is much alike are one take, however filed. None can be learnt from less.
MOST_TAKES, MOST_FOLDS = 24, 12
PIECE = 5  # Windows.
TAKE_GAP = 1.5  # Times the usual distance from a piece to the nearest: what sets two takes apart.
NEXT_TAKE = 16.0  # Over the cube of the takes heard: the variance of the next, over their squared step.
STRAYS = 0.2  # Of a state: so few windows outside a fold are the edge of a take inside it.

# Scoring.
LONGEST_SPAN = 8  # Windows in a stretch.
FEWEST_STRETCHES = 5  # That do not overlap, in normal sound, for a span to be used.
INDEPENDENT = 10.0  # Seconds after which normal sound has another chance to surprise.
LEAST_DISTANCE = 0.01  # Added before the logarithm.
PRIOR_SPREAD = 0.35  # Of a view's log distance over normal takes, before any are heard.
WINSOR = 0.5  # Log distance over the median, past which a held-out take is an exception.
FALL = 0.25  # The weight of a squared fall beside a rise, since noises nearby stop too.
USUAL = 0.95  # A quantile of the normal sound's own evidence, which may not pass 0 for single windows,
USUAL_SHIFT = -0.5  # nor this much for each doubling of the span.
SLIDE = 0.3  # Bands by which the speed may move the spectrum in another take, if only one was heard.
KNEE, LEAK = 2.0, 0.1  # The standard deviations past which a view counts fully, and its weight under them.

# Alarms.
STRIKING = 3.0  # Times the threshold: a window that keeps a change going for a span, so that it may recur.
FORGETTING = 3  # A normal stretch undoes this many changed ones.
ENDS = 1 / 3  # Of a recording too short to outlast `min_duration`: a change must show so near to each end.
SHORTEST_CALM, LONGEST_CALM = 3.0, 15.0  # Seconds of normal sound that end an alarm.
CALM_SHARE = 0.25  # Of the alarm's length, between those.
COUNTING, HOLDING = 0.85, 0.5  # Of the threshold: the surprise that keeps a change, and an alarm, going.
TRACE_POINTS = 2048

# Reasons.
CLEAR = 3.5  # Standard deviations that a remark needs in order to be told before a stronger one,
WEAKEST_REMARK = 0.25  # and its share of that one's.
BRIEF = 2  # Windows, which a moment's sound may straddle.
SHARED = 0.8  # Of a band's variance between takes: the part that its neighbours share.
TONE_BANDS = 3  # The most that a single frequency raises.
PITCH_RANGE, PITCH_STEPS = 0.25, 501  # In natural logarithms, each way.
PITCH_FIT = 0.35  # The least that sliding must add to a spectrum's correlation, in Fisher's z.
IMPULSIVE = 1.0  # dB of fluctuation over that of noise.
GONE = 1 / 3  # Of that excess: with less left, impacts are gone.

# Sensitivity.
PROBES = 8  # Normal stretches that are changed, of which all but one must raise an alarm.
PROBE_MARGIN = 1.0  # dB that a change must have to spare, since the next take will differ.
PROBE_BAND = 2 ** (1 / 3)
PROBE_RANGE = 0.03, 0.8  # Of the highest frequency.
PROBE_KNOCK = 0.01  # Of a window: how long a knock rings.
ENOUGH_SECONDS = 600.0
