# Quantile regression.

check_loss <- function(residuals, tau, weights) sum((if (length(weights)) weights else 1) * residuals * (tau - (residuals < 0)))

# rstyle's solution is taken if its loss is no higher than that of R's.
amend("quantreg", "rq", function(...) {
  call <- match.call(plain)
  fit <- eval(`[[<-`(call, 1, plain), parent.frame())
  fit$call <- call
  if (length(fit$tau) > 1 || length(proposed) != length(coef(fit))) return(fit)
  if (isTRUE(all.equal(unname(coef(fit)), proposed, 1e-10))) return(fit)
  fitted <- drop(model.matrix(fit$terms, fit$model) %*% proposed)
  residuals <- model.response(fit$model) - fitted
  if (check_loss(residuals, fit$tau, fit$weights) > check_loss(resid(fit), fit$tau, fit$weights) * (1 + 1e-12)) return(fit)
  departs("a quantile regression has another solution")
  fit$coefficients[] <- proposed
  modifyList(fit, list(residuals = residuals, fitted.values = fitted))
})

amend("quantreg", "logLik.rq", function(object, ...) {
  if (length(object$weights)) {
    departs("rq's likelihood uses the weights")
    object$rho <- check_loss(resid(object), object$tau, object$weights) / exp(mean(log(object$weights)))
  }
  plain(object, ...)
})

amend("quantreg", "bandwidth.rq", function(p, ...) {
  h <- plain(p, ...)
  if (!identical(sys.function(sys.parent()), quantreg::rq.fit.br)) return(h) # the others halve it themselves
  while (h >= min(p, 1 - p)) {
    departs("a rank test's bandwidth stays between 0 and 1")
    h <- h / 2
  }
  h
})

# With ties, a rank limit depends on the path of pivots. It lies between the estimate and the last
# value that R's test accepts.
amend("quantreg", "summary.rq", function(object, se = NULL, ...) {
  found <- plain(object, se = se, ...)
  if (!identical(se, "rank")) {
    p <- 2 * pt(-abs(found$coefficients[, 3]), found$rdf)
    if (any(p < 1e-8)) departs("a tiny p-value keeps its digits")
    found$coefficients[, 4] <- p
    return(found)
  }
  unbounded <- function(limits) replace(limits, abs(limits) > 1e300, Inf * limits[abs(limits) > 1e300])
  if (any(abs(found$coefficients) > 1e300)) departs("a rank interval with no limit is infinite")
  found$coefficients <- unbounded(found$coefficients)
  if (!any(vapply(object$model, anyDuplicated, 0))) return(found)
  departs("rank limits take another path through ties")
  outermost <- unbounded(quantreg::rq.fit.br(object$x, object$y, object$tau, ci = TRUE, interp = FALSE, ...)$coefficients[, c(2, 5)])
  half <- cbind(0, outermost - coef(object)) / 2
  found$coefficients[] <- coef(object) + replace(half, is.infinite(half), 0)
  found$coefficients <- give_or_take(found$coefficients, abs(half))
  found
})

# Each column of `counts` weighs the rows of one resample.
solved_exactly <- function(x, y, counts, tau) {
  departs("rq's resamples are solved exactly, and singular ones left out")
  solution <- function(w) if (qr(x * w)$rank == ncol(x)) quantreg::rq.fit.br((x * w)[w > 0, , drop = FALSE], (y * w)[w > 0], tau)$coefficients
  do.call(rbind, apply(counts, 2, solution, simplify = FALSE))
}
amend("quantreg", "boot.rq.xy", function(x, y, s, tau, ...) solved_exactly(x, y, apply(s, 2, tabulate, length(y)), tau))
amend("quantreg", "boot.rq.wxy", function(x, y, w, tau, ...) solved_exactly(x, y, w, tau))
