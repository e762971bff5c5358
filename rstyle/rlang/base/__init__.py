"""The parts of base R that modelling by hand needs."""
