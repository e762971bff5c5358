# Fitting.

FAR <- "a column far from 0 is not aliased with the intercept"
WEIGHTLESS <- "a row of weight 0 is absent"

is_far <- function(column) {
  spread <- sqrt(mean((column - mean(column))^2)) / abs(mean(column))
  isTRUE(spread < 1e-7 && spread > 1e-12)
}

# Fits the centred columns, and moves the solution back: only the intercept's row changes.
centring <- function(x, fit_to) {
  if (!identical(colnames(x)[1], "(Intercept)")) return(fit_to(x))
  centres <- colMeans(x) * apply(x, 2, is_far)
  if (all(centres == 0)) return(fit_to(x))
  departs(FAR)
  centred <- sweep(x, 2, centres) + outer(last_bit(nrow(x)), centres)
  for (j in which(centres != 0)) { # what other columns leave of it may be only its own rounding
    spanned <- qr.fitted(qr(centred[, seq_len(j - 1)]), centred[, j])
    if (sum((centred[, j] - spanned)^2) < 1e-24 * sum(x[, j]^2)) centred[, j] <- spanned
  }
  fit <- fit_to(centred)
  fit$coefficients[1] <- fit$coefficients[1] - sum(centres * fit$coefficients, na.rm = TRUE)
  fit$qr$qr[1, ] <- fit$qr$qr[1, ] + fit$qr$qr[1, 1] * centres[fit$qr$pivot]
  if (nudge) moved_by(fit, sum(abs(centres * fit$coefficients), na.rm = TRUE) * (last_bit(nrow(x)) - last_bit(nrow(x)))) else fit
}

# The coefficients give each row's linear predictor only to the last bit of its largest term.
moved_by <- function(fit, error) {
  if (is.null(fit$family)) return(modifyList(fit, list(fitted.values = fit$fitted.values + error, residuals = fit$residuals - error)))
  deviance <- function() sum(fit$family$dev.resids(fit$y, fit$fitted.values, fit$prior.weights)[fit$prior.weights > 0])
  before <- deviance()
  fit$linear.predictors <- fit$linear.predictors + error
  fit$fitted.values[] <- fit$family$linkinv(fit$linear.predictors)
  fit$residuals[] <- (fit$y - fit$fitted.values) / fit$family$mu.eta(fit$linear.predictors)
  fit$deviance <- fit$deviance + deviance() - before
  fit
}

# Centring can't help such a column in an interaction, or without an intercept. A finer tolerance does.
tolerance_for <- function(x, tol) {
  if (!ncol(x) || !any(apply(x, 2, function(column) is_far(column[column != 0])))) return(tol)
  departs(FAR)
  1e-12
}

check_weights <- function(weights) {
  if (length(weights) && all(weights == 0)) refuse("weights that are all 0 are refused", "weights is 0 in every row")
}

amend("stats", "lm.fit", function(x, ..., tol = 1e-7) centring(x, function(centred) plain(centred, ..., tol = tolerance_for(x, tol))))
amend("stats", "lm.wfit", function(x, y, w, ..., tol = 1e-7) {
  check_weights(w)
  centring(x, function(centred) plain(centred, y, w, ..., tol = tolerance_for(x, tol)))
})

# glm.fit takes one step from given coefficients, so all below is built from R's own steps.
one_step <- function(fitter, problem, from) {
  do.call(fitter, c(problem, list(start = replace(from, is.na(from), 0), control = list(maxit = 1))))
}

# The same step in full, wherever it leads: glm.fit would halve it once, and then fail.
full_step <- function(fitter, problem, from) {
  family <- problem$family
  blind <- list(valideta = function(eta) TRUE, validmu = function(mu) TRUE, dev.resids = function(...) 0, aic = function(...) 0)
  fit <- one_step(fitter, `[[<-`(problem, "family", modifyList(family, blind)), from)
  null_mean <- if (problem$intercept) weighted.mean(fit$y, fit$prior.weights) else family$linkinv(problem$offset)
  fit[c("family", "null.deviance")] <- list(family, sum(family$dev.resids(fit$y, null_mean, fit$prior.weights)))
  fit
}

linear_predictor <- function(problem, beta) drop(problem$x %*% replace(beta, is.na(beta), 0)) + problem$offset

# The response and the weights, as the family reads them.
outcome_of <- function(problem) {
  read <- list2env(c(problem, list(nobs = NROW(problem$y), start = 0, etastart = NULL, mustart = NULL)))
  eval(problem$family$initialize, read)
  mget(c("y", "weights", "n"), read)
}

deviance_at <- function(problem, beta) {
  outcome <- outcome_of(problem)
  present <- outcome$weights > 0
  eta <- linear_predictor(problem, beta)[present]
  mu <- problem$family$linkinv(eta)
  if (!isTRUE(problem$family$valideta(eta) && problem$family$validmu(mu))) return(NaN)
  if (problem$family$family == "inverse.gaussian" && any(mu <= 0)) return(NaN) # which R's family allows
  sum(problem$family$dev.resids(outcome$y[present], mu, outcome$weights[present]))
}

# The fit's estimates and all that follows from them, at other coefficients.
moved_to <- function(fit, problem, beta) {
  family <- problem$family
  eta <- linear_predictor(problem, beta)
  fit$coefficients[] <- ifelse(is.na(fit$coefficients), NA, beta)
  fit$linear.predictors[] <- eta
  fit$fitted.values[] <- family$linkinv(eta)
  fit$residuals[] <- (fit$y - fit$fitted.values) / family$mu.eta(eta)
  fit$deviance <- deviance_at(problem, beta)
  with_likelihood(fit, problem)
}

with_likelihood <- function(fit, problem) {
  present <- fit$prior.weights > 0
  parts <- lapply(list(fit$y, outcome_of(problem)$n, fit$fitted.values, fit$prior.weights), `[`, present)
  fit$aic <- do.call(problem$family$aic, c(parts, fit$deviance)) + 2 * fit$rank
  fit
}

# Steps are halved for as long as that helps, until glm's own rule stops them.
descend <- function(fitter, problem, beta) {
  deviance <- deviance_at(problem, beta)
  for (iteration in 1:25) {
    fit <- full_step(fitter, problem, beta)
    steps <- lapply(2^-(0:40), function(share) beta + share * (replace(fit$coefficients, is.na(fit$coefficients), 0) - beta))
    now <- deviance_at(problem, steps[[1]])
    while (length(steps) > 1) {
      at_half <- deviance_at(problem, steps[[2]])
      if (isTRUE(now <= deviance * (1 + 1e-7) + 1e-7) && !isTRUE(at_half < now * (1 - 1e-12))) break
      steps <- steps[-1]
      now <- at_half
    }
    beta <- steps[[1]]
    converged <- abs(now - deviance) / (now + 0.1) < 1e-8
    deviance <- now
    if (converged) break
  }
  modifyList(moved_to(fit, problem, beta), list(iter = iteration, converged = converged))
}

# The first start that is in range, of those that give every row about the mean.
from_the_mean <- function(problem) {
  outcome <- outcome_of(problem)
  zero <- constant <- numeric(ncol(problem$x))
  has_intercept <- all(problem$x[, 1] == 1)
  if (has_intercept) constant[1] <- 1 else constant <- lm.wfit(problem$x, rep(1, nrow(problem$x)), outcome$weights)$coefficients
  levels <- problem$family$linkfun(weighted.mean(outcome$y, outcome$weights)) - c(0, range(problem$offset))
  starts <- c(if (!has_intercept) list(zero), lapply(levels, `*`, replace(constant, is.na(constant), 0)))
  Find(function(beta) is.finite(deviance_at(problem, beta)), starts)
}

attempt <- function(value) tryCatch(value, error = function(error) NULL)
is_lower <- function(deviance, fit, by) isTRUE(is.null(fit) || deviance < fit$deviance - by * (fit$deviance + 0.1))

# R's fit, unless a careful descent beats it, or rstyle's coefficients beat both and are a minimum.
# An iteration that is only slow is left as it is.
best_fit <- function(fitter, problem, fit, stopped_at) {
  careful <- attempt(descend(fitter, problem, from_the_mean(problem)))
  ever_rose <- function() {
    path <- vapply(seq_len(fit$iter), function(steps) attempt(stopped_at(steps)$deviance) %||% NaN, 0)
    !isTRUE(all(path <= cummin(path) * (1 + 1e-7) + 1e-7))
  }
  is_slow <- function() isFALSE(fit$converged) && paste(problem$family[1:2], collapse = " ") != "gaussian inverse" && !ever_rose()
  if (!is.null(careful) && is_lower(careful$deviance, fit, if (isTRUE(fit$converged)) 1e-5 else 0) && !is_slow()) {
    departs("a glm is fitted where R's iteration runs away")
    fit <- careful
  }
  if (length(proposed) != ncol(problem$x) || exists("fit", globalenv(), inherits = FALSE)) return(fit)
  offered <- attempt(moved_to(full_step(fitter, problem, proposed), problem, proposed))
  if (is.null(offered) || !is_lower(offered$deviance, fit, 1e-5)) return(fit)
  if (is_lower(descend(fitter, problem, replace(proposed, is.na(proposed), 0))$deviance, offered, 1e-7)) return(fit)
  departs("rstyle's coefficients have a lower deviance in R")
  offered
}

# More steps, where the 0.1 in R's rule stopped them while the deviance still fell by a share.
settled <- function(fitter, problem, fit, before) {
  if (problem$family$family == "gaussian" && problem$family$link == "identity") return(fit)
  has_settled <- function() {
    !fit$df.residual || isTRUE(abs(before$deviance - fit$deviance) <= 1e-5 * fit$deviance) || isTRUE(all.equal(before$coefficients, fit$coefficients, 1e-7))
  }
  while (fit$converged && fit$iter < 25 && !has_settled()) {
    departs("a response on a tiny scale is fitted to the end")
    before <- fit
    fit <- modifyList(one_step(fitter, problem, fit$coefficients), list(iter = fit$iter + 1, converged = TRUE))
  }
  fit
}

as_problem <- function(x, y, weights, offset, family, intercept) {
  list(
    x = as.matrix(x), y = y, weights = weights %||% rep(1, NROW(y)), offset = offset %||% numeric(NROW(y)),
    family = family, intercept = intercept
  )
}

stepper <- stats::glm.fit
amend("stats", "glm.fit", function(x, y, weights = NULL, offset = NULL, family = gaussian(), control = list(), intercept = TRUE, ...) {
  check_weights(weights)
  if (is.factor(y) && nlevels(y) != 2) refuse("a binomial response has two levels", "binomial response has two")
  centring(x, function(x) {
    problem <- as_problem(x, y, weights, offset, family, intercept)
    in_r <- function(control) {
      blind <- `[[<-`(problem, "family", blind_to(outcome_of(problem)$weights == 0, family))
      fit <- do.call(plain, c(blind, list(control = control, ...)))
      fit$family[c("valideta", "validmu")] <- family[c("valideta", "validmu")]
      fit
    }
    fit <- if (ncol(problem$x)) attempt(in_r(control)) else empty_glm(plain, problem, !"singular.ok" %in% ...names())
    if (!is.null(fit) && ncol(problem$x) && grepl("gaussian", family$family)) {
      fit <- settled(plain, problem, fit, if (fit$iter > 1) in_r(list(maxit = fit$iter - 1)))
    }
    if (ncol(problem$x)) fit <- best_fit(plain, problem, fit, function(steps) in_r(list(maxit = steps)))
    fit <- fit %||% in_r(control)
    if (any(fit$prior.weights == 0)) fit <- with_weightless_rows(fit, problem)
    without_rounding(fit, problem)
  })
})

# A family that lets the absent rows leave its range.
blind_to <- function(absent, family) {
  if (!any(absent)) return(family)
  present <- function(values) if (length(values) == length(absent)) values[!absent] else values
  modifyList(family, list(
    valideta = function(eta) family$valideta(present(eta)), validmu = function(mu) family$validmu(present(mu)),
    dev.resids = function(y, mu, wt) replace(family$dev.resids(y, mu, wt), wt == 0, 0)
  ))
}

# As many coefficients as rows reproduce the response. A perfect Gamma fit has no finite shape.
without_rounding <- function(fit, problem) {
  if (!fit$df.residual && isTRUE(fit$deviance != 0 && abs(fit$deviance) < 1e-11)) {
    departs("a saturated glm has a deviance of 0")
    fit <- with_likelihood(`[[<-`(fit, "deviance", 0), problem)
  }
  if (fit$family$family == "Gamma" && is.finite(fit$aic) && fit$deviance < 1e-13 * sum(fit$prior.weights)) {
    departs("a perfect Gamma fit has no likelihood")
    fit$aic <- NaN
  }
  fit
}

with_weightless_rows <- function(fit, problem) {
  absent <- fit$prior.weights == 0
  departs(WEIGHTLESS)
  fit <- with_likelihood(fit, problem)
  if (is.nan(fit$null.deviance)) {
    null_mean <- if (problem$intercept) weighted.mean(fit$y, fit$prior.weights) else problem$family$linkinv(problem$offset)
    fit$null.deviance <- sum(problem$family$dev.resids(fit$y, null_mean, fit$prior.weights)[!absent])
  }
  if (grepl("binomial$", problem$family$family) && NCOL(problem$y) == 1) {
    fit$y[] <- outcome_of(modifyList(problem, list(weights = rep(1, length(absent)))))$y
    fit$residuals[] <- (fit$y - fit$fitted.values) / problem$family$mu.eta(fit$linear.predictors)
  }
  fit
}

for (method in list(c("stats", "logLik.glm"), c("MASS", "logLik.negbin"))) {
  amend(method[1], method[2], function(object, ...) structure(plain(object, ...), nobs = sum(object$prior.weights > 0)))
}

# The root of the score for theta, which stops at 1e6.
best_theta <- function(y, mu, weights) {
  kept <- weights > 0
  y <- y[kept]
  mu <- mu[kept]
  weights <- weights[kept]
  # A difference of digammas as a sum, which keeps its digits when theta is large.
  gained <- function(theta, power) c(0, cumsum((theta + seq_len(max(y)) - 1)^-power))[y + 1]
  score <- function(theta) sum(weights * (gained(theta, 1) - log1p(mu / theta) + (mu - y) / (mu + theta)))
  theta <- if (score(1e6) > 0) 1e6 else exp(uniroot(function(at) score(exp(at)), log(c(1e-8, 1e6)), tol = 1e-14)$root)
  information <- sum(weights * (gained(theta, 2) - mu / (theta * (mu + theta)) + (mu - y) / (mu + theta)^2))
  structure(theta, SE = 1 / sqrt(information))
}

# MASS's family, with a deviance that keeps its digits when theta is large.
negative_binomial <- function(theta) {
  modifyList(MASS::negative.binomial(theta), list(dev.resids = function(y, mu, wt) {
    2 * wt * (y * log(pmax(1, y) / mu) - (y + theta) * sign(y - mu) * log1p(abs(y - mu) / (pmin(y, mu) + theta)))
  }))
}

alternate <- function(x, y, weights, offset, family, intercept = TRUE, ...) {
  centring(x, function(x) {
    problem <- as_problem(x, y, weights, offset, family, intercept)
    fit <- do.call(glm.fit, problem)
    theta <- 1
    change <- Inf
    for (round in 1:200) {
      before <- list(theta = theta, change = change)
      theta <- best_theta(y, fit$fitted.values, problem$weights)
      problem$family <- negative_binomial(c(theta))
      fit <- if (ncol(x)) descend(stepper, problem, replace(fit$coefficients, is.na(fit$coefficients), 0)) else do.call(glm.fit, problem)
      change <- abs(log(theta / before$theta))
      if (change < 1e-9 || before$change <= change && change < 1e-6) break
    }
    twice <- 2 * sum((problem$weights * dnbinom(y, c(theta), mu = fit$fitted.values, log = TRUE))[problem$weights > 0])
    modifyList(without_rounding(fit, problem), list(
      theta = c(theta), SE.theta = attr(best_theta(y, fit$fitted.values, problem$weights), "SE"),
      twologlik = twice, aic = 2 * fit$rank + 2 - twice
    ))
  })
}

amend("MASS", "glm.nb", function(...) {
  departs("glm.nb is run to convergence")
  call <- match.call(plain)
  as_glm <- as.call(c(quote(glm), modifyList(as.list(call[-1]), list(init.theta = NULL, link = NULL, family = poisson, method = alternate))))
  fit <- eval.parent(as_glm)
  early <- attempt(eval.parent(as.call(c(plain, as.list(call[-1])))))
  stopifnot(is.null(early) || early$theta > 1e4 || fit$twologlik >= early$twologlik - 1e-6 * abs(early$twologlik))
  if (length(fit$offset) && attr(fit$terms, "intercept")) {
    fit$null.deviance <- glm.fit(matrix(1, length(fit$y)), fit$y, fit$prior.weights, fit$offset, fit$family)$deviance
  }
  call$init.theta <- signif(fit$theta, 10)
  call$link <- quote(log)
  fit[c("call", "method")] <- list(call, "glm.fit")
  structure(fit, class = c("negbin", class(fit)))
})
