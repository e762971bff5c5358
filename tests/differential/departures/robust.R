# Robust regression.

AS_LM <- "rlm takes aliased columns, unused levels and offset=, as lm does"
UNITS <- "rlm does not depend on units"

# Takes lm's design, fits its estimable columns on the rows of positive weight, and keeps that fit
# as `core`.
amend("MASS", "rlm.formula", function(formula, data, weights, ..., subset, na.action, wt.method, contrasts) {
  call <- match.call()
  of_design <- names(call) %in% c("", names(formals(lm)))
  fit <- eval(`[[<-`(call[of_design], 1, quote(lm)), globalenv())
  if (is.null(attempt(eval(`[[<-`(call, 1, plain), globalenv())))) departs(AS_LM)
  x <- model.matrix(fit)
  weights <- prior_weights(fit)
  present <- weights > 0
  kept <- !is.na(coef(fit))
  if (!any(kept)) refuse(AS_LM, "a coefficient to estimate")
  if (!all(present)) departs(WEIGHTLESS)
  if (!all(kept) || !is.null(call$offset)) departs(AS_LM)
  response <- as.numeric(model.response(fit$model))
  y <- setNames(response - (fit$offset %||% 0), rownames(x))
  core <- to_scale(c(
    list(x = x[present, kept, drop = FALSE], y = y[present], weights = weights[present]),
    lapply(as.list(call[!of_design]), eval, globalenv())
  ))
  fit$coefficients[kept] <- core$coefficients
  fit$residuals[] <- y - x[, kept, drop = FALSE] %*% core$coefficients
  fit$fitted.values[] <- response - fit$residuals
  core$call <- fit$call <- `[[<-`(call, 1, quote(rlm))
  core$na.action <- fit$na.action
  own <- c(core[c("s", "conv", "converged")], list(core = core, w = replace(0 * weights, present, core$w)))
  structure(c(fit, own), class = c("rlm", "lm"))
})

# R's own steps, taken further if the last one was still large beside the scale.
to_scale <- function(arguments) {
  acc <- arguments$acc %||% 1e-4
  root_n <- sqrt(length(arguments$y))
  unit <- 1 # R takes a sum of squares under 1e-20 for 1e-20
  if (max(abs(arguments$y)) < 1e-6) {
    departs(UNITS)
    unit <- 2^-60
  }
  run <- function(...) {
    fit <- attempt(do.call(MASS:::rlm.default, modifyList(arguments, list(y = arguments$y / unit, ...))))
    for (name in c("coefficients", "residuals", "wresid", "s")) fit[[name]] <- if (!is.null(fit)) fit[[name]] * unit
    sizes <- abs(arguments$y * sqrt(arguments$weights))
    if (is.null(fit) || !isTRUE(fit$s > 8 * .Machine$double.eps * median(sizes[sizes > 0]))) {
      refuse("a scale of zero is reported", "scale is zero|rows that determine|too few for")
    }
    if (anyNA(coef(fit))) refuse("a coefficient that only outliers determine is reported", "rows that determine|scale is zero")
    fit
  }
  moved <- function(from, to) sqrt(sum((to$wresid - from$wresid)^2)) / to$s
  fit <- run()
  steps <- length(fit$conv)
  if (!fit$converged || steps < 2) return(fit)
  if (moved(run(maxit = steps - 1, acc = 0), fit) <= max(0.1, 10 * acc * root_n)) return(fit)
  departs("rlm goes on while its steps are large beside the scale")
  for (steps in (steps + 1):((arguments$maxit %||% 20) + 500)) {
    last <- fit
    fit <- run(maxit = steps, acc = 0)
    if (moved(last, fit) <= acc * root_n) return(modifyList(fit, list(converged = TRUE)))
  }
  fit
}

amend("MASS", "print.rlm", function(x, ...) {
  shown <- capture.output(plain(x, ...))
  rows <- length(x$core$residuals)
  counts <- sprintf("Degrees of freedom: %d total; %d residual", rows, rows - x$rank)
  writeLines(sub("^Degrees of freedom.*", counts, shown))
})

amend("MASS", "summary.rlm", function(object, ...) {
  core <- object$core %||% object
  found <- attempt(plain(core, ...))
  if (is.null(found)) {
    departs(UNITS)
    sizes <- sqrt(colSums(core$x^2))
    found <- plain(modifyList(core, list(x = sweep(core$x, 2, sizes, "/"), coefficients = coef(core) * sizes)), ...)
    found$coefficients[, 1:2] <- found$coefficients[, 1:2] / sizes
  }
  structure(found, all = coef(object))
})

amend("MASS", "print.summary.rlm", function(x, ...) {
  all <- attr(x, "all")
  x$coefficients <- `rownames<-`(x$coefficients[cumsum(!is.na(all)) + 0 * all, , drop = FALSE], names(all))
  is_noise <- abs(x$residuals) <= 1e-10 * x$sigma
  if (any(is_noise)) departs("a residual that is rounding error is printed as 0")
  x$residuals[is_noise] <- 0
  x$df[3] <- length(all)
  plain(x, ...)
})

amend("MASS", "predict.rlm", function(object, ...) predict.lm(structure(object, class = "lm"), ...))
