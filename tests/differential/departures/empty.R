# Models with no coefficients.

is_empty <- function(fit) {
  if (!length(coef(fit))) departs(EMPTY)
  !length(coef(fit))
}

# Such a model's means are its offset's, in range or not. glm() refuses it, and a table shows it.
empty_glm <- function(fitter, problem, is_submodel) {
  if (is.finite(deviance_at(problem, numeric())) && all(problem$weights > 0)) return(do.call(fitter, problem))
  if (!is_submodel && !is.finite(deviance_at(problem, numeric()))) refuse(EMPTY, "mean is outside the range")
  departs(EMPTY)
  lenient <- modifyList(problem$family, list(valideta = function(eta) TRUE, validmu = function(mu) TRUE))
  fit <- do.call(fitter, `[[<-`(problem, "family", lenient))
  fit$deviance <- sum(lenient$dev.resids(fit$y, fit$fitted.values, fit$prior.weights)[fit$prior.weights > 0])
  fit
}

# The offset, which has no error.
empty_prediction <- function(fit, offset, rows, interval, weights, se.fit = FALSE, type = "response", level = 0.95, ...) {
  nothing <- setNames(numeric(length(rows)), rows)
  if (type == "terms") return(matrix(0, length(rows), 0, dimnames = list(rows, NULL)))
  mean <- nothing + (offset %||% 0)
  reach <- if (interval == "prediction") qt((1 + level) / 2, fit$df.residual) * sigma(fit) / sqrt(weights) else 0
  value <- if (interval == "none") mean else cbind(fit = mean, lwr = mean - reach, upr = mean + reach)
  if (se.fit) list(fit = value, se.fit = nothing, residual.scale = sigma(fit)) else value
}

amend("stats", c("dfbeta.lm", "dfbetas.lm"), function(model, ...) {
  if (is_empty(model)) as.matrix(hatvalues(model))[, 0] else plain(model, ...)
})

amend("stats", "logLik.lm", function(object, REML = FALSE, ...) plain(object, REML && !is_empty(object), ...))

empty_influence <- function(fit) {
  measures <- cbind(dffit = dffits(fit), cov.r = covratio(fit), cook.d = cooks.distance(fit), hat = hatvalues(fit))
  list(infmat = measures, is.inf = measures > Inf)
}

amend("stats", "summary.lm", function(object, ...) {
  made <- plain(object, ...)
  if (!object$rank && length(object$na.action)) {
    departs(EMPTY)
    made$na.action <- object$na.action
  }
  made
})

amend("sandwich", "vcovCL", function(x, ...) if (is_empty(x)) matrix(0, 0, 0) else plain(x, ...))

amend("broom", "glance.lm", function(x, ...) {
  if (!is_empty(x)) return(plain(x, ...))
  data.frame(
    r.squared = 0, adj.r.squared = 0, sigma = sigma(x), statistic = NA, p.value = NA, df = NA, logLik = c(logLik(x)),
    AIC = AIC(x), BIC = BIC(x), deviance = deviance(x), df.residual = x$df.residual, nobs = nobs(x)
  )
})
