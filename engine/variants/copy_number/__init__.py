"""Gains and losses of chromosome arms and genes."""

from oncorigin.engine.variants.copy_number.matrices import read_copy_number

__all__ = ["read_copy_number"]
