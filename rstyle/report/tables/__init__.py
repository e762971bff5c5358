"""Tables for a paper. Each function builds a `Sheet`, and each format has one writer."""
