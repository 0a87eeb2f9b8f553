"""A module for each ready model, and what they share.

A model's module has `train(data) -> dict[str, Model]`, by folder name, and `card(data, models) -> Card`.
"""
