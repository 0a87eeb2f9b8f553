"""The compiled code of a draw. It sees only arrays."""
