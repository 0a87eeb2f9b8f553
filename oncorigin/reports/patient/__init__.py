"""A page on each sample that a tumour board can read, and an index of them."""
