"""The colours of plots, thumbnails and pages."""

INK, MUTED, RULE = "#1c2430", "#66707d", "#dfe3e8"

# In order of use, and distinct to colour-blind readers.
COLOURS = BLUE, ORANGE, GREEN, PURPLE, RED, GOLD = (
    "#1f66a8",
    "#d9711c",
    "#1b8a6b",
    "#8a5fb0",
    "#bf3a45",
    "#b09a1e",
)

# From nothing to most, darkening steadily, so that it reads as a printed spectrogram does.
RAMP = "#ffffff", "#d3e6ea", "#6fb0c4", "#2a67a3", "#1d2a62", "#090b1e"
