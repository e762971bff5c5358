"""Unordered categories: `multinom`."""
