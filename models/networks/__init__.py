"""The networks, and what the trainer and the explainer expect of one."""
