"""Every number of `discover` that was chosen by trial. ``tuning/repertoire.py`` checks them."""

# The vectors. The recogniser's other five views take as long again, and find the types no better.
VIEWS = "curve", "formants", "texture", "spectrum", "rhythm"
LANDMARKS = 128

# The units that are grouped. The others join the types of their nearest neighbours.
SAMPLE, REMOTE = 6000, 4000  # Evenly, and then those furthest from them, which is where rare types lie.

# Density peaks, by ToMATo.
NEIGHBOURS = 4
PERSISTENCE = 0.15  # In the logarithm of the distance to those neighbours.

# Merging. Two groups are types if their d' along the line between them reaches `CLEAR`, and that times their
# distance, where two units are typically 1 apart, reaches `APART`.
CLEAR, APART = 3.8, 2.2
RIVALS = 10  # The nearest groups that each is compared with.
DOUBT = 1.25  # The factor on those two within which another number of types could be defended.
GRADED = 5.0  # The d' under which two types that touch are said to grade into each other.
MIXED, FEWEST_MIXED = 0.8, 20  # The share of that separation, and the units, from which one may be two,
MOST_SPLIT = 1000  # and the most units by which it is halved.

# Copies of a unit, in other files: the distance between their vectors, or the seconds between their starts.
COPY, COPY_SECONDS = 0.01, 0.005
COPIED = 0.02  # A smaller share of the units may seem so by chance.

# Rare types and noise. A unit's remoteness is its distance from the third nearest landmark.
FEWEST = 3  # Members of a type.
# Remoteness over its type's lower quartile, from which a unit is compared afresh, and is an oddity.
STRAY, ODD = 0.15, 0.3
MOST_STRAYS = 1500
KINSHIP = 0.8  # The most that a rare type's members are apart, as a share of their remoteness.
LOOSEST = 1.0  # The median distance between a type's members: a looser group is no better than chance.
PROBED = 12  # Members that measure it.
ENOUGH = 30  # Units, from which the number of types can be called clear.

# Types in noise. One is noisier if its background is so many bels higher in a tenth of the bands.
NOISE_PROBES, NOISIER, LEAST_NOISE = 16, 0.25, 1e-5
TRIED = 3  # The nearest clearer types that are given its noise,
ONE_IN_NOISE = 0.25  # and the share of the separation of types under which they are then one with it.
BARELY = 1.5  # The share under which two that are both one with it are one with each other.

# The map.
MAP_NEIGHBOURS, EPOCHS = 12, 120
