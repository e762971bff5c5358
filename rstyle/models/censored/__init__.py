"""A censored response: `tobit`."""
