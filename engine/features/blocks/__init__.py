"""The built-in blocks. A class with a `name` in any file here can be asked for by that name."""
