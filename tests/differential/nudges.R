# Rounding error for the least-squares and glm solvers, in the repeats that ask for it.

# A QR disturbs the zeros of a column as it does the rest, in the last bit. An aliased column stays
# the same mixture of the others, or the repeat would be of another model.
shaken_design <- function(x, weights = NULL) {
  if (!nudge || !length(x) || !all(is.finite(x))) return(x)
  x <- as.matrix(x)
  sizes <- rep(colMeans(abs(x)), each = nrow(x))
  moves <- shaken(x) - x + (x == 0) * sizes * (last_bit(length(x)) - last_bit(length(x)))
  weighted <- x * sqrt(weights %||% 1)
  factored <- qr(weighted, tol = 1e-13)
  if (factored$rank == ncol(x)) return(x + moves)
  mixtures <- qr.coef(factored, weighted)
  x + moves %*% replace(mixtures, is.na(mixtures), 0)
}

# Rounding can also leave an exact 0, which random errors never do. So the first repeat has none of
# them, and what is within a nudge of 0 becomes 0.
is_tidy <- function() nudge && draws < 2e6
tidied <- function(fit, x, y) {
  if (!length(fit$coefficients) || is.matrix(fit$coefficients)) return(fit)
  least <- nudge * max(abs(y))
  fit$coefficients[which(abs(fit$coefficients) * apply(abs(as.matrix(x)), 2, max) < least)] <- 0
  fit$residuals[which(abs(fit$residuals) < least)] <- 0
  fit
}

amend("stats", "lm.fit", function(x, y, ...) {
  if (is_tidy()) tidied(plain(x, y, ...), x, y) else plain(shaken_design(x), shaken(y), ...)
})

amend("stats", "lm.wfit", function(x, y, w, ...) {
  if (is_tidy()) tidied(plain(x, y, w, ...), x, y) else plain(shaken_design(x, w), shaken(y), w, ...)
})

amend("stats", "glm.fit", function(x, y, weights = NULL, ..., family = gaussian()) {
  if (!nudge) return(plain(x, y, weights, ..., family = family))
  if (is_tidy()) {
    fit <- plain(x, y, weights, ..., family = family)
    return(tidied(fit, x, c(1, fit$linear.predictors[fit$prior.weights > 0])))
  }
  exact <- family
  family$linkinv <- function(eta) exact$linkinv(eta) * (1 - last_bit(length(eta)))
  if (grepl("binomial$", family$family)) { # 1 - mu is rounded too, which matters where mu is tiny
    family$dev.resids <- function(y, mu, wt) exact$dev.resids(y, mu + (mu < 0.5) * pmax(last_bit(length(mu)) - .Machine$double.eps, -mu / 2), wt)
  }
  plain(shaken_design(x, (weights %||% 1) * if (NCOL(y) == 2) rowSums(y) else 1), y, weights, ..., family = family)
})

# What a nudge of a row of Q, whose length is at most 1, adds to that row's pull on the coefficients.
rounded_pulls <- function(fit, residuals) {
  if (!nudge) return(0)
  moves <- matrix(nudge * (2 * noise(length(residuals) * fit$rank) - 1), fit$rank)
  c(residuals) * t(backsolve(fit$qr$qr, moves, fit$rank))
}
