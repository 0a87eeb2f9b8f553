"""What to train on a cohort, and how."""
