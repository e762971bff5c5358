"""How a response varies about its mean, and the link to the linear predictor."""
