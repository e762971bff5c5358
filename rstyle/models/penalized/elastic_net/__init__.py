"""The elastic net on arrays: glmnet's path, the optimum at one penalty, and cross-validation."""
