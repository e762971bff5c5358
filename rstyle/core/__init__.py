"""What every layer shares: errors, argument checks, options and the caller's names."""
