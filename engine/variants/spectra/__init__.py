"""Tables of substitution counts, which have no positions."""
