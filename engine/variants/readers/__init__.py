"""One reader for each format of calls."""
