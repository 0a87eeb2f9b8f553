"""The classes of substitution, and their 96 channels, named on the strand where REF is a pyrimidine."""

CLASSES = ("C>A", "C>G", "C>T", "T>A", "T>C", "T>G")
CHANNELS = tuple(f"{left}[{change}]{right}" for change in CLASSES for left in "ACGT" for right in "ACGT")
