"""Stored formats, their versions and migrations."""
