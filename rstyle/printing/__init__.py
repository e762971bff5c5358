"""R's rules for turning numbers, vectors and matrices into lines of text."""
