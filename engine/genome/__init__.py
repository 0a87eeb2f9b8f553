"""Builds, references, liftover, genes, exons and assays."""
