# Quantile regression.

check_loss <- function(residuals, tau, weights) sum((if (length(weights)) weights else 1) * residuals * (tau - (residuals < 0)))

# rstyle proposes the coefficients of the fit, of two other quantiles, and of the fit with `v`.
solution_for <- function(fit, tau) {
  has_v <- "v" %in% names(fit$model)
  width <- NROW(coef(fit)) - has_v
  before <- width * if (has_v) 3 else match(tau, c(0.31, 0.62), 0)
  if (length(proposed) == 4 * width + 1) proposed[before + seq_len(width + has_v)]
}

# Each is taken if its loss is no higher than that of R's.
amend("quantreg", "rq", function(...) {
  call <- match.call(plain)
  fit <- eval(`[[<-`(call, 1, plain), parent.frame())
  fit$call <- call
  x <- model.matrix(fit$terms, fit$model)
  y <- model.response(fit$model)
  solutions <- as.matrix(coef(fit))
  for (k in seq_along(fit$tau)) {
    loss <- function(at) check_loss(y - x %*% at, fit$tau[k], model.weights(fit$model))
    offered <- solution_for(fit, fit$tau[k])
    if (is.null(offered)) next
    if (isTRUE(all.equal(unname(solutions[, k]), offered, 1e-10))) {
      if (any(offered == 0 & solutions[, k] != 0)) departs("an exact zero is not rounding error")
      solutions[offered == 0, k] <- 0
      next
    }
    if (!isTRUE(loss(offered) <= loss(solutions[, k]) * (1 + 1e-12))) next
    departs("a quantile regression has another solution")
    solutions[, k] <- offered
    fit$fitted.values[] <- x %*% solutions
    fit$residuals[] <- y - x %*% solutions
  }
  fit$coefficients[] <- blurred(solutions) # to shake the data would break their ties
  fit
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

# The density is taken as 0 where the quantiles on either side meet or cross.
check_densities <- function(fit, hs = TRUE) {
  x <- model.matrix(fit$terms, fit$model) * (fit$weights %||% 1)
  h <- quantreg::bandwidth.rq(fit$tau, nrow(x), hs)
  while (h >= min(fit$tau, 1 - fit$tau)) h <- h / 2
  near <- function(tau) quantreg::rq.fit.br(x, model.response(fit$model) * (fit$weights %||% 1), tau)$coefficients
  apart <- x %*% (near(fit$tau + h) - near(fit$tau - h)) > 1e-9
  if (qr(x[apart, , drop = FALSE])$rank < ncol(x)) refuse("densities that leave a coefficient undetermined are refused", "need the density")
}

# With ties, a rank limit depends on the path of pivots. It lies between the estimate and the last
# value that R's test accepts.
amend("quantreg", "summary.rq", function(object, se = NULL, ...) {
  if (identical(se, "nid") || isFALSE(list(...)$iid)) check_densities(object, list(...)$hs %||% TRUE)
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
  if (!any(vapply(object$model, anyDuplicated, 0))) {
    # Where tau times the rows is whole, a path is that of a tau just below or just above.
    beside <- lapply(object$tau + c(-1e-9, 1e-9), function(tau) plain(modifyList(object, list(tau = tau)), se = se, ...)$coefficients)
    half <- cbind(0, abs(beside[[2]] - beside[[1]])[, -1, drop = FALSE] / 2)
    parted <- half > 1e-7 * abs(found$coefficients) & half < 1e300
    if (any(parted)) departs("rank limits take another path through ties")
    found$coefficients <- give_or_take(replace(found$coefficients, parted, (beside[[1]] + beside[[2]])[parted] / 2), ifelse(parted, half, 0))
    return(found)
  }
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

# Koenker and Bassett's test of two quantiles' slopes, which R refuses without an intercept.
amend("quantreg", "anova.rqs", function(object, ...) {
  if (attr(object$terms, "intercept")) return(plain(object, ...))
  departs("anova tests every slope of a quantile regression")
  parts <- lapply(object$tau, function(tau) summary(eval(`[[<-`(object$call, "tau", tau), globalenv()), se = "nid", covariance = TRUE))
  omega <- outer(object$tau, object$tau, pmin) - outer(object$tau, object$tau)
  block <- function(i, j) omega[i, j] * parts[[i]]$Hinv %*% parts[[1]]$J %*% parts[[j]]$Hinv
  change <- coef(object)[, 2] - coef(object)[, 1]
  df <- c(length(change), 2 * nrow(object$x) - length(change))
  f <- sum(change * solve(block(1, 1) + block(2, 2) - block(1, 2) - block(2, 1), change)) / df[1]
  list(table = cbind(df[1], df[2], f, pf(f, df[1], df[2], lower.tail = FALSE)))
})

# With ties the rank scores are not unique. Tilting the response along the tested column, one way and
# then the other, gives the scores that are least and most favourable to it.
amend("quantreg", "rq.test.rank", function(x0, x1, y, ..., weights = NULL, tau) {
  found <- plain(x0, x1, y, ..., weights = weights, tau = tau)
  w <- weights %||% 1
  z <- qr.resid(qr(x0 * w), drop(x1) * w)
  score <- function(way) sum(z * (quantreg::rq.fit.br(x0 * w, y * w + way * 1e-7 * z, tau)$dual - 1 + tau))
  ends <- c(score(-1), score(1)) / sqrt(sum(z^2) * tau * (1 - tau))
  if (abs(diff(ends)) < 1e-9) return(found)
  departs("with ties, a rank test may take other scores")
  limits <- range(ends^2, if (prod(ends) < 0) 0)
  stopifnot(found$Tn > limits[1] - 1e-7, found$Tn < limits[2] + 1e-7)
  rank_limits <<- cbind(1, found$ddf, limits, pf(limits, 1, found$ddf, lower.tail = FALSE))
  found
})
rank_limits <- NULL
borrowed$tested <- function(comparison) {
  rank_limits <<- NULL
  table <- unname(as.matrix(comparison$table))
  if (table[4] < 1e-8) departs("a tiny p-value keeps its digits")
  table[4] <- pf(table[3], table[1], table[2], lower.tail = FALSE)
  if (is.null(rank_limits)) return(table)
  give_or_take(unname(t(colMeans(rank_limits))), abs(diff(rank_limits)) / 2)
}

# R also asks for the smaller fit's covariance, which Wald's test does not use, and can fail on that.
amend("quantreg", "anova.rqlist", function(object, ...) {
  found <- attempt(plain(object, ...))
  if (!is.null(found) || length(object[[1]]$coefficients) == length(object[[2]]$coefficients)) return(found %||% plain(object, ...))
  larger <- summary(object[[2]], se = "nid", covariance = TRUE)
  departs("Wald's test of a quantile regression needs only the larger fit's covariance")
  list(table = cbind(1, larger$rdf, coef(larger)["v", "t value"]^2, 0))
})
