"""What every kind of model shares: the call, the interface and the capabilities."""
