# Profile intervals of a glm.

NO_BOUND <- "an irregular profile gives no bound"

# The signed root of the rise in deviance, with a coefficient held ever further to one side.
walked <- function(fit, column, stride, reach) {
  x <- model.matrix(fit)
  others <- x[, setdiff(which(!is.na(coef(fit))), column), drop = FALSE]
  held <- fit
  path <- matrix(0, 0, 2)
  for (value in coef(fit)[[column]] + stride * 1:9) {
    offset <- (fit$offset %||% 0) + value * x[, column]
    held <- attempt(glm.fit(others, fit$y, fit$prior.weights, offset, fit$family, etastart = held$linear.predictors))
    rise <- (held$deviance - fit$deviance) / summary(fit)$dispersion
    if (!isTRUE(rise >= -1e-3 && rise < Inf)) break
    path <- rbind(path, c(value, sign(stride) * sqrt(max(rise, 0))))
    if (rise >= reach^2) break
  }
  path
}

# R's own bounds, unless its grid leaps over the profile, the profile falls back, or R fails on it.
amend("stats", "confint.glm", function(object, parm, level = 0.95, ...) {
  if (missing(parm) || !is.numeric(parm) || length(parm) != 1 || is.na(coef(object)[parm])) return(plain(object, parm, level, ...))
  fit <- without_weightless(object)
  tails <- c(1 - level, 1 + level) / 2
  found <- function(bounds) {
    departs(NO_BOUND)
    setNames(bounds + numeric(2), paste(100 * tails, "%"))
  }
  error <- sqrt(vcov(fit)[parm, parm])
  if (!isTRUE(error > 0)) return(found(NA))
  df <- length(fit$y) - length(coef(fit))
  if (df < 1) df <- fit$df.residual
  reach <- qt(1 - (1 - level) / 8, if (fit$family$family %in% c("binomial", "poisson")) Inf else df)
  sides <- lapply(c(-1, 1) * error * reach / 5, walked, fit = fit, column = parm, reach = reach)
  path <- rbind(sides[[1]][rev(seq_len(nrow(sides[[1]]))), , drop = FALSE], c(coef(fit)[[parm]], 0), sides[[2]])
  leaps <- vapply(sides, function(side) nrow(side) && abs(side[1, 2]) > reach, NA)
  if (nrow(path) < 2 || any(leaps) || any(diff(path[, 2]) <= 0)) return(found(NA))
  is_whole <- all(vapply(sides, function(side) nrow(side) == 9 || any(abs(side[, 2]) >= reach), NA))
  (if (is_whole) attempt(plain(fit, parm, level, ...))) %||% found(with(spline(path), approx(y, x, qnorm(tails))$y))
})
