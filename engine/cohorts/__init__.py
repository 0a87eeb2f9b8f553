"""The cohort that users hold: samples, their data, and the rows made of them."""
