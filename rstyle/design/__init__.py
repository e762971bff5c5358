"""From terms and data to a model frame and its design matrix, and the same for new data."""
