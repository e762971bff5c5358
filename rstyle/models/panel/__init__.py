"""Linear models for panels, as the plm package has them."""
