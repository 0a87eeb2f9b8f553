"""DNA methylation: reading betas, hiding probes, and selecting them."""
