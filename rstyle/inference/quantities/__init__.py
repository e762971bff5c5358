"""What simulation, marginal effects and marginal means share: variables, grids and quantities."""
