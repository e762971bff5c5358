"""Readers that turn files into frames, by R's rules for names and missing values."""
