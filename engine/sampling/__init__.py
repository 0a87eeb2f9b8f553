"""Subsampling and counting SNVs."""
