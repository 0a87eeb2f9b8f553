"""Writing a cohort's features, or its augmented samples, to tables and files."""
