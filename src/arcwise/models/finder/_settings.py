"""Every number of the finder that was chosen by trial. Those that were fitted are in ``_fitted.json``."""

# Call types. A label's calls get detectors of their own where their lengths range or jump by more than this.
LENGTH_RATIO, LENGTH_GAP = 30.0, 12.0
MOST_CALLS = 200  # Of one detector, and as many counter-examples. More would slow it and teach it little.

# The band.
BAND_MARGIN = 0.1  # Of a box's height, on each side.
CHANCE_RISE = 0.6  # Bels, in a band of one degree of freedom.
STEADY = 0.25  # The weight of a tone that fills a clip, and so may be no part of the call.
ABOVE, BELOW = 4, 3  # How many times higher and lower than an unboxed call the search goes.

# What is learnt from the sound around the marks.
SURROUNDINGS = 1000  # Calls' lengths, shared among a label's marks,
LONGEST_SURROUNDINGS = 600.0  # or this many seconds.
HARD_NEGATIVES, TYPICAL_NEGATIVES = 96, 48  # Unmarked sounds that are kept, and one more for each call.
CONTEXT = 4  # Calls' lengths on each side of a sound, in which its rhythm is heard,
NEAR = 0.6  # and those that keep their detail.
# An unmarked sound is like a call if it is nearer the calls than half of them are. It teaches nothing if it
# is nearer than this share of them: where fewer sounds than marks are like a call, and where more are.
DOUBTED = 1.0, 0.25
NEAREST_DENIED = 0.9  # Nor does it if it is nearer than this share of the counter-examples.
LONE = 0.3  # How near each other calls are taken to be when there is only one.

# Candidates from templates.
TEMPLATES = 6
PENALTY = 0.25  # For a step off the diagonal, where a frame that matches well gains about 1.
PROMISING = 0.08  # The least warped score of a candidate.
PARTIAL = 0.7  # Of the shortest call: a briefer recording cannot hold one.

# Candidates from the component tree of the envelope. Levels are natural logarithms.
OTHER_BANDS = 0.05  # The least weight of a band, beside that of the calls' loudest.
RUNGS = 0.15, 10.0, 0.4  # The first threshold, the last, and the step.
PROMINENCE, TIP = 0.5, 0.8  # A peak passes its threshold by so much, and that is at most this share of it.
SHORTEST, LONGEST = 1 / 8, 6  # Calls' lengths, unless the marks' own range is wider.
ALIKE = 1.3  # As in `Ladder`.

# Kernel ridge regression, against what the user rejected or passed over.
OWN_VIEWS = {"picture": 0.35, "texture": 0.2, "rhythm": 0.25, "measures": 0.25}
SHARPNESS, RIDGE = 2.5, 0.4
BEYOND = 0.15  # Of its length: how far a picture sees past each end.
MADE_UP = 64  # Made-up sounds that set the scale of each view.
# Candidates that lie so much on a mark, and overlap none by this, are cut wrongly. So many are learnt from.
TOUCHING, MISCUT, MISCUTS = 0.15, 0.3, 30
SAME = 0.8  # Two sounds whose kernel is this high are one.

# The score.
FITTED_LENGTHS = 0.01, 4.0  # Seconds. A briefer call has more chances of a false hit, within this range.
VARIED_LENGTHS = 0.2, 0.45  # The spread of the calls' log lengths, from all alike to quite varied.
# Calls are stereotyped as their mean warped score with each other rises through this range. A sound that
# scores under them by more than the slack then loses log odds, unless its peak is so many bels fainter.
STEREOTYPED, SLACK, MISMATCH_WEIGHT, FAINTER = (0.45, 0.65), 0.04, 22.0, (-1.0, -0.4)
LOOK_ALIKE = 0.05, -0.6  # The least that such a sound falls to: a slope in its log odds, and a constant.
REJECTED_WEIGHT = 6.0  # Of the log of how much nearer a sound is to a counter-example than to any call.
CONTEXT_CHANCE, CONTEXT_TRUSTED = 1.5, 3.0  # Standard deviations of the calls' agreement on their context.
CONTEXT_WEIGHT, MOST_CONTEXT = 0.4, 10.0  # Of its log likelihood ratio, so that context alone makes no hit.
LUCKY = 0.95  # The quantile of the made-up sounds' scores from which a call's is measured.
PRESENCE = 2.0  # Log odds that are added, since the fit meets far more look-alikes than a search does.
CONFIDENCE = 0.5  # The share of positive log odds that is kept, since the fit is too sure of a new animal.
HOPELESS = -8.0  # The log odds under which a candidate is dropped.
BOUT_VIEWS = {"picture": 0.5, "texture": 0.3, "spectrum": 0.2}  # A sketch is made from the last two.
BOUT_LENGTHS, BOUT_SECONDS, FEWEST_BOUT_LENGTHS = 80, 15.0, 6  # On each side.
VOTE_POWER, OWN_VOTE = 8, 0.1  # A vote weighs its likeness to this power, and a candidate's own this much.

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
TAKEN, KINDRED = 12, 0.1  # The most examples, and their least merit beside the first's.
WEAKEST_KIND = 0.25  # Of the best recording's support: another with less gives no examples.
PAUSE = 1.3  # Notes' lengths. Notes closer than this are one call if such runs recur,
REGULAR = 0.4  # with lengths whose logarithms are mostly within this of their median,
FEW_NOTES, QUICK = 3, 0.06  # and are so few, or come at intervals under this share of the longest clip.
FAINTEST = 0.05  # Of a loud unit's salience: a fainter one is no part of a song.
SONG_NOTES, VARIED = 6, 0.4  # A song has so many notes, whose mean likeness is under this.
SONG_GAP = 0.33  # The most that its usual gap is, in notes' lengths.
SONG_PAUSE, LONGEST_SONG = 0.33, 3  # Its longest gap and its length, in longest clips.

# An encoder's second opinion. Its weights are in ``_opinions.json``.
WORTH_HEARING, UNHEARD = -3.0, 1.0  # Log odds: the least that are played to it, and what the rest lose.
LONE_SIMILARITY = 0.6  # What calls are taken to have when there is only one.
HEARD_CALLS, HEARD_FRAMES = 24, 12
TEMPERATURE = 2.5  # Of the softmax of a classifier's logits.
POOLED = 0.3  # Of a layer's weight, for its mean over time.
