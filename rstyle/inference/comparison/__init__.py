"""Models against each other: criteria, and tests of terms."""
