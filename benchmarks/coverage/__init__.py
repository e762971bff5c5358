"""How often intervals cover the truth, in samples drawn from each kind of model."""
