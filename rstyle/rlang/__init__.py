"""R's expressions: their syntax, their values, and the standard library."""
