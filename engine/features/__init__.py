"""The blocks that a row of counts is made of."""
