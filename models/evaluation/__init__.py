"""Scoring a model on known types."""
