"""Somatic variants: the readers, the counting rules and the variant table."""
