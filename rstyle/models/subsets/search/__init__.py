"""The best subsets of columns of each size, found on the triangle of [X y]."""
