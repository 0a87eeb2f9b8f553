"""Draws of a cohort: their plans, steps, batches and streams."""
