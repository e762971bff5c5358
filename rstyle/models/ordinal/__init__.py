"""Ordered categories: `polr`."""
