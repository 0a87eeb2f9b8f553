"""Splits, the training loop and searches."""
