"""What refits: stepwise selection, cross-validation and the bootstrap."""
