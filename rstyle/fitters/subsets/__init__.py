"""`regsubsets`, and the fits that are chosen from its result."""
