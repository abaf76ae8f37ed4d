"""Every number of the finder that was chosen by trial. Those that were fitted are in ``_fitted.json``."""

# Call types. A label's calls get detectors of their own where they differ by more than this.
LENGTH_RATIO = 6.0
MOST_CALLS = 200  # Of one detector, and as many counter-examples. More would slow it and teach it little.
MOST_RIVALS = 32  # Other labels' calls that serve as counter-examples.

# The band.
BAND_MARGIN = 0.1  # Of a box's height, on each side.
CHANCE_RISE = 0.3  # Bels, in a band of one degree of freedom.
STEADY = 0.25  # The weight of a tone that fills a clip, and so may be no part of the call.
ABOVE, BELOW = 4, 3  # How many times higher and lower than an unboxed call the search goes.

# What is learnt from the sound around the marks.
SURROUNDINGS = 1000  # Calls' lengths, shared among a label's marks,
LONGEST_SURROUNDINGS = 600.0  # or this many seconds.
HARD_NEGATIVES, TYPICAL_NEGATIVES, HARD_DECOYS = 96, 48, 48
# An unmarked sound may be a call. It counts against the calls only if its similarity to them is under this
# share of theirs to each other: if it comes before the last mark and so was probably heard, and if not.
HEARD_LIMIT, UNHEARD_LIMIT = 1.05, 0.85
LINK, LEAST_LINK = 0.9, 0.65  # Nor does it count if steps this alike join it to the calls.
TONAL = 0.4  # The share of a call's power in each frame's loudest band, above which it is like a whistle.
LONE_SIMILARITY = 0.6  # What calls are taken to have when there is only one.

# Templates and candidates.
TEMPLATES = 6
PENALTY = 0.25  # For a step off the diagonal, where a frame that matches well gains about 1.
SHIFTED = 0.4  # The weight, in a template, of its example a band higher and a band lower.
PROMISING = 0.03  # The least warped score of a candidate.
PARTIAL = 0.7  # Of the shortest call: a briefer recording cannot hold one.

# Candidates from the sound's own energy.
AUDIBLE = 0.5  # The least peak, as a level in the calls' bands.
EDGE = 0.35  # Of its peak: where a sound is taken to start and end,
VALLEY = 0.3  # unless a rise of this much after a dip shows the next sound,
FOLLOWED = 2  # or it has gone on for this many calls' lengths.
DIFFERENT = 0.65  # The intersection over union under which its bounds are a candidate of their own.

# Kernel ridge regression against the negatives.
VIEW_WEIGHTS = {"detail": 0.57, "outline": 0.27, "texture": 0.16}
SHARPNESS, RIDGE = 2.5, 0.2
VARIANT_TARGET = 0.7  # The score that a call is taught to have at a slightly different pitch.
OUTWEIGHED = 0.2  # A counter-example that is so much less alike than the nearest call says nothing.
SAME = 0.9  # Two sounds this alike are one.

# The sound on each side of a call, and the candidates around it.
CONTEXT = 4  # Calls' lengths.
CONTEXT_CHANCE, CONTEXT_TRUSTED = 1.5, 3.0  # Standard deviations of the examples' agreement on it.
BOUT_LENGTHS, BOUT_SECONDS = 80, 15.0
FEWEST_BOUT_LENGTHS = 6

# The score.
SHRINKAGE = 0.4  # The logistic regression's share of the log odds.
PRESENCE = 1.0  # Added log odds: the networks learn among far more look-alikes than a real search meets.

# Unmarked recordings.
# Seconds, by the pitch in Hz. A longer sound is taken for a recording, unless one call or song fills it
LONGEST_CLIP = {100: 12.0, 400: 3.0, 12_000: 3.0, 24_000: 0.3}
LONGEST_BARE_CLIP = 10.0  # or it is this short and nothing in it stands out.
REFERENCE_SECTIONS, REFERENCE_UNITS = 8, 200  # The most that are looked at in each.
CLEAR = 0.2  # Of the greatest salience: a fainter unit is no part of a clip's call.
LEAST_UNIT = 0.1  # The score of a unit that is considered.
SALIENCE = 2.5  # The power of its peak by which it counts,
CYCLES = 100  # and less if it lasts fewer cycles than this, as a thump does.
RECURRENCES = 5  # How many of its like add to its support,
SHARED_KIND = 1.0  # and the weight of those in other recordings.
TAKEN, KINDRED = 12, 0.3  # The most examples, and their least merit beside the first's.
WEAKEST_KIND = 0.25  # Of the best recording's support: another with less gives no examples.
PAUSE = 1.3  # Notes' lengths. Notes closer than this are one call if such runs recur,
REGULAR = 0.4  # with lengths whose logarithms are mostly within this of their median,
FEW_NOTES, QUICK = 3, 0.06  # and are so few, or come at intervals under this share of the longest clip.

# An encoder's second opinion. Its weights are in ``_opinions.json``.
WORTH_HEARING, UNHEARD = -3.0, 1.0  # Log odds: the least that are played to it, and what the rest lose.
HEARD_CALLS, HEARD_FRAMES = 24, 12
TEMPERATURE = 2.5  # Of the softmax of a classifier's logits.
POOLED = 0.3  # Of a layer's weight, for its mean over time.
