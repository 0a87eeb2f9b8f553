"""Networks, training, tuning, metrics and attribution."""
