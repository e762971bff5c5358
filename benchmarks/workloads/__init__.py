"""One module for each feature, each with a list named WORKLOADS."""
