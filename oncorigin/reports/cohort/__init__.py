"""The page on which a user checks a cohort by eye."""
