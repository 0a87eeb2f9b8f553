"""The jobs that the commands run, from inputs to written results."""
