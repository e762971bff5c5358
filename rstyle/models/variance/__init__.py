"""Analysis of variance: `aov`, `manova`, and what is computed from their tables of means."""
