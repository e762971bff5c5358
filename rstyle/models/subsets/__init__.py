"""Best subsets, and forward and backward selection of columns."""
