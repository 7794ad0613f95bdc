"""A tool call in, lines out. Pure, and the one detector for both the meter and the hook."""

# Raise this whenever any log would give another number, and say why in the changelog.
COUNTING_VERSION = 2
