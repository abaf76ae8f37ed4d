"""Every number of the segmenter that was chosen by trial. Those that were fitted are in ``_fitted.json``."""

# Layers: spectrograms whose hops differ by 8, each also averaged over 4 and 16 frames.
HOP = 1 / 750  # Seconds, of the layer that suits birdsong.
ULTRASONIC = 96_000  # Above this sample rate there is a finer one.
POOLING = 1, 4, 16
LONGEST_STEP = 4096  # Samples. A coarser layer is used only where the options call for it.
BANDS = 32

# The background, by minimum statistics: a low quantile of the blocks' quietest moments.
MOMENT, BLOCK = 8, 128  # Frames.
LONGEST_BLOCK = 1 << 17  # Samples, which bounds what a section must hear.
QUANTILE = 0.3
EMPTY_BAND = 0.03  # Of the median band's noise: the least that a band is taken to have.
RANGE = 1e-7  # Of the loudest sound nearby: likewise.

# Candidates: the stretches in which a layer's envelope stays over a threshold.
LADDER = 2.0  # The ratio of one threshold's excess over the background to the last's.
PROMINENCE = 3.0  # Standard deviations of noise by which a peak must pass its threshold.
SHORTEST, LONGEST = 3, 400  # Frames.
ALIKE = 1.12  # A stretch is a candidate of its own if the last one around its peak was this much longer.
BLURRED = 12  # Frames. A briefer stretch is left to a finer layer, if there is one.
STEP = 10  # How many times the background must rise or fall at once to be taken for a sound.
MANY_CYCLES = 2000  # More say nothing of a sound.
ZONES = 4
SAME_SPAN = 0.8  # A zone's stretch adds nothing above this intersection over union with one of all the bands.
SPECTRAL_GAP = 2.4  # The ratio of two pitches with nothing between, above which they are not one sound's.
MIXED = 0.15  # A stretch holds two sounds if this share of its excess lies beyond such a gap.

# Decisions.
SHORTLIST = -4.0  # The log odds under which the first network drops a candidate.
NEIGHBOURS = 10  # Units on each side that set the time scale and the level,
NEIGHBOURHOOD = 1 << 19  # if they lie within this many samples.
PROVISIONAL, THRESHOLD = 0.45, 0.55  # The least score of a unit, by the first network and by the second.
APART = 1.8  # Units may overlap if one's band starts so many times higher than the other's ends,
TOGETHER = 0.7  # and their intersection over union is under this, as that of overtones is not.
TWIN = 0.55  # The intersection over union of the candidates that set a unit's bounds with it.
BLUR = 2  # Frames. So does one that starts or ends this little inside it, as a finer layer's notes do.
RESOLVED = 16  # Frames. With fewer, a brief sound may be blurred into passing for the shortest wanted.
# A sound is kept at a lower score if it is this many bels over the background, and over the loudest nearby.
LOUD_SCORE, LOUD_PEAK, LOUD_LEVEL = 0.03, 2.5, -0.5

# Learning from someone's marks.
TAUGHT_SECTIONS = 12
COMPLETE = 0.7  # The share of a stretch's units that must be marked, for the rest to count as no units.
PRIOR = 10.0  # The precision of each weight, about 0.
