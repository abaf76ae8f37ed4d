"""Every number of the recogniser that was chosen by trial. Those that were fitted are in ``_fitted.json``."""

import json
from math import inf
from pathlib import Path
from typing import Any

FITTED_FILE = Path(__file__).with_name("_fitted.json")
_FILED = json.loads(FITTED_FILE.read_text(encoding="utf-8"))
# Only the numbers, since stored models are refitted whenever this changes.
FITTED: dict[str, Any] = {part: _FILED[part] for part in ("weights", "novelty", "confidence")}
SERIES_FILE = FITTED_FILE.with_name("_fitted_series.json")
SERIES: dict[str, Any] = json.loads(SERIES_FILE.read_text(encoding="utf-8"))["fitted"]

# The spectrogram that the views of a sound share.
BANDS, OUTLINE_BANDS = 96, 32
SKIPPED_BANDS = 0.04  # The lowest, which hold mostly hum and wind.
VOICE_SCALE = 1.06  # Opposite scalings are compared, which spans a man's voice and a woman's.
MOST_FRAMES = 600  # Warping is quadratic, so a clip that is far longer than the rest gets longer frames.
# Warping: the frames that are pooled, and the principal axes that are kept. Half the frames are a quarter of
# the work, and a brief call has frames to spare.
BRIEF_FRAMES = 58
BRIEF_WARP, FULL_WARP = (2, 20), (1, 40)
FORMANT_RUN = 2  # They change slowly.
CURVE_STIFFNESS, STIFFNESS = 0.06, 0.05  # Of the Fisher-Rao warps, and of the others.
READINGS_FRAMES, READINGS_WEIGHT = 70, 4.0  # To the typical curve of readings, and its own view's weight.

# The kind of a set of sounds, as ramps from 0 to 1.
SLOW_COSINES = 4  # The changes over a clip that count as one movement.
GESTURE_RAMP = 0.4, 0.8  # The share of a spectrogram's change that is so slow.
DRONE_RAMP = 0.08, 0.02  # The share of its energy that changes at all.
VOICE_RAMP = 200, 300, 1400, 2200  # Hz, for the middle of the spectrum of speech.
AUDIBLE_RAMP = 200, 300, 2600, 3400  # And for that of what a speech network has heard besides.

# Cepstra and formants.
LOG_FLOOR = 1e-5  # Of the peak.
CEPSTRA = 10
LOUDNESS_LIFT = 0.35  # Of order 0. The others are lifted by the root of their order.
MEAN_REMOVED = 0.7  # The mean spectrum is mostly voice and microphone, but in a short word partly the word.
LOUDNESS_POWER = 0.3  # How a frame's power weighs in that mean.
CEPSTRA_BLUR, FORMANT_BLUR = 1.0, 1.2  # Frames, for derivatives.
VELOCITY, ACCELERATION = 3, 5  # Their weights.
FORMANT_FILTERS = (20, 9), (10, 5), (6, 4)  # The period and spacing of each, in bands.
FORMANT_POWER = 0.6  # So that one strong formant does not drown the others.
POLE, CLOCK = 0.8, 0.3  # The weights of a constant axis, and of the time within the call.

# Texture and modulation.
BAND_PERIODS, TIME_PERIODS = (inf, 24, 12, 6, 3), (inf, 3, 6, 12, 24, 48)  # Of the Gabor filters.
PLACES, MODULATION_PLACES = 16, 8  # Along the frequency axis.
SHARED_REMOVED = 0.7  # What all filters share at a place says only that the sound is there.
MODULATION_FLOOR = 0.05  # Of the mean strength.
TEXTURE_SHRINKAGE, MODULATION_SHRINKAGE = 1.0, 0.3  # Of the usual variance among the examples.

# Covariance.
COVARIANCE_BANDS, COVARIANCE_BLUR = 16, 0.7
COVARIANCE_SHRINKAGE = 0.3  # Of the mean variance. It keeps bands that hold only background from dominating.

# Rhythm and flutter: the slowest rate in cycles a frame, and the number of rates.
RHYTHM_BANDS, RHYTHM_POWER = 8, 0.35
RHYTHM_RATES, FLUTTER_RATES = (1 / 512, 32), (1 / 80, 12)

# Strokes.
STROKE_STEPS, STROKE_STIFFNESS = 32, 0.1
PACE = 0.7  # How much of its timing a gesture keeps.
STROKE_WHITENING, STROKE_SHRINKAGE = 0.2, 0.05  # Whitening in full would make a blot of a straight line.
STROKE_BLUR, STROKE_CLOCK = 0.4, 2.0
INK_REACH, INK_CELLS, INK_BLUR = 1.5, 5, 0.55  # In units of the stroke's radius.
INK_FOCUS, INK_REVERSED = 4, 0.1  # How tightly ink keeps to its heading, and its share in the opposite one.

# Clicks.
MOST_INTERVALS = 32  # That are compared one by one. A longer train is known by its contour.
MOST_COUNTED, LOG_COUNT = 12, 0.5  # Clicks that are counted exactly, and the weight of their logarithm.
CONTOUR_STEPS = 16

# Series.
SERIES_STEPS, MOST_NATIVE_STEPS = (16, 2048), 1 << 20  # The fewest and most that they are stretched to.
FARTHEST = 1e6  # In the examples' unit. A reading beyond is held there.
BANKS, FILTERS = 12, 64  # Spacings of the taps, and the filters of each.
MOTIF_FLOOR, MOTIF_QUANTILE = 0.01, 0.7  # Of a window's squared norm, and the least of a threshold.
WARPED_STEPS, WARPED_LAGS, WARPED_DELAY, WARPED_AXES, WARPED_STIFFNESS = 40, 7, 2, 8, 0.4
LOCAL_BANDS, LOCAL_FRAMES, LOCAL_FLOOR, LOCAL_STIFFNESS = 10, 24, 1e-3, 0.4
QUANTILE_DEPTH, MOST_QUANTILES = 5, 64  # Halvings of the series, and quantiles of the whole.
COVARIED_LAGS, COVARIED_FLOOR = 8, 1e-4
LOCKSTEP_SIZE, LOCKSTEP_SHRINKAGE, SERIES_SHRINKAGE = 256, 0.3, 0.1

# Starting weights of the kinds of item of which there was one set to try them on.
STROKE_WEIGHTS = {"shape": 2, "gesture": 4, "lockstep": 1.5, "turning": 0.5, "ink": 2}
CLICK_WEIGHTS = {"intervals": 5, "count": 4, "contour": 0.7}

# An encoder's frames. Of a speech network, deep layers know words and shallow ones what makes a sound.
STACK_VIEWS = ("pooled", "warped"), ("pooled", "warped", "covariance"), ("pooled", "warped")  # By depth.
FOREGROUND_QUANTILE, FOREGROUND_BLUR, FOREGROUND_POWER = 0.3, 2, 0.6  # For the weight of each frame.
ENCODED_STEPS, COVARIANCE_ROWS = 12, 100
CURVE_AXES, CURVE_WHITENING = 64, 0.3
COVARIANCE_AXES, COVARIANCE_WHITENING = 24, 0.5
AXES_ROWS, AXES_SHRINKAGE = 2400, 0.1  # Frames from which the axes are found; of the usual variance.
STACK_SHRINKAGE, EMBEDDING_SHRINKAGE = 0.1, 1.0
FEWEST_FOR_DIRECTION = 32  # Dimensions, from which an embedding's length is ignored.
TEMPERATURE = 2.5  # Of the softmax of a classifier's logits.
FAMILIAR_RAMP = -2.0, 3.0  # BirdNET's largest logit, from sounds that it does not know to those that it does.

# Altered copies of the examples, which show how far an encoder is to be trusted.
COPIES = 32
COPY_CROP, COPY_SPEED = 0.15, 0.12
COPY_TILT, COPY_NOISE_TILT, COPY_SNR = 5, 6, 12  # dB.
ROBUSTNESS_RANGE = 0.2, 3.0  # Times that of the built-in views.

# The weights of the views.
ADAPTING = 200  # Examples to which a view adapts.
WEIGHING, FEWEST_TO_WEIGH = 300, 6  # Examples from which weights are learnt,
FEWEST_OF_EACH = 4  # and of each class among them.
PULL = 2.0  # Towards the starting weights, in logarithms. A few examples should move them little.
SERIES_PULL = 0.3  # A series may be anything, so less is known of it beforehand.
NEIGHBOUR_SHARPNESS = 25.0
MISLABELLED = 0.02  # No one example may cost more than this chance would.
WEIGHING_STEPS = 15

# Kernel ridge regression.
MOST_LANDMARKS, LANDMARKS_OF_MANY = 1000, 700
MOST_PAIRS = 3_500_000  # Of an example and a landmark, so long as that leaves enough landmarks.
DECAY = 0.35  # So low that the kernel is nearly linear in the distance, which needs no cure for hubs.
RIDGE = 0.04
NEARNESS = 0.3  # What a class gains by its nearest example, which a regression this smooth undervalues.
AXES = 64  # Of `transform`: the principal coordinates beside the classes' scores.

# Stacking. The weights start beside the fused ridge's 1.
LINEAR_WEIGHTS, OTHER_LINEAR_WEIGHT, STACKED_NEARNESS = {"motifs": 0.4, "filters": 0.25}, 0.02, 0.6
LINEAR_RIDGE = 0.01  # Of the mean squared distance.
STACKED_SHARPNESS, STACKED_PULL = 8.0, 0.5

# Probabilities.
SHARPNESS_SPREAD = 0.2  # Of its logarithm, between sets.
LEAST_LEAD = 0.5  # Divided by the number of classes.
SURE = 0.5  # Under this chance, a class gives way to an ancestor.

# Novelty.
REJECTION_RATE = 0.03
NOVEL_SHARE = 0.1  # Of new items, that are taken to be of none of the classes.
LEAST_RECURRING = 0.5  # If fewer examples have their class in another group, clusters stand in for groups.
CLUSTERS = 3  # Of a class.
FEWEST_HELD_OUT = 4
SPREAD_PRIOR = 4  # Held-out groups that the usual spread of a measure counts as.
CLASS_PRIOR = 2  # And that the mean over all classes counts as, in a class's own.
SLIGHT_HANDICAP = 0.04  # A class that loses so small a share of its examples is as good as whole.
LEAST_SPREAD = 0.02  # Copies of one recording must not make everything else strange.

# Transcribing.
FOLLOWING = 4.0  # The longest pause after which a unit still follows the last, in typical units.
ORDER_PRIOR, ORDER_WEIGHT = 1.0, 1.0  # Transitions that chance counts as, and the power of their odds.
STRANGE_UNIT = 0.9  # The chance of being of no class, from which a sound is dropped,
CLEAR_UNIT = 0.65  # unless it is this likely to be a unit: it is then unknown.

# Decoys: made-up noises, hums, voices and knocks. Each pair is a range to draw from.
DECOYS, DECOY_SAMPLES = 32, 1 << 17
DECOY_VIEWS = "texture", "modulation", "local modulation", "covariance", "spectrum"
DECOY_NOISES = 0.55  # The share that have no pitch.
DECOY_SLOPE, DECOY_RIPPLE = (-7, 1), (1, 6)  # dB an octave, and dB.
DECOY_PITCH, DECOY_GLIDE = (-5, -2), (0, 0.3)  # Octaves from the middle of the spectrum, and octaves.
DECOY_BREATH = 0, 0.7
DECOY_DRIFT, DECOY_SWELL = (
    (0, 0.4),
    2.0,
)  # The spread of the log level of a steady one, and of one that swells.
DECOY_KNOCKS, DECOY_DAMPING = (0, 5), (1.5, 5)  # Powers of 2.
DECOY_BACKGROUND = -50, -14  # dB.
