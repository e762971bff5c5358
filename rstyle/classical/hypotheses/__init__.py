"""The tests of a first course in statistics."""
