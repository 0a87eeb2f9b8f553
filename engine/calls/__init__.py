"""Reading somatic mutation calls."""
