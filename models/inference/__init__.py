"""From rows to calibrated probabilities and calls."""
