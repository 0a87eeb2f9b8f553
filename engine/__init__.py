"""Files to cohorts to counts to augmented batches. Nothing here imports JAX."""
