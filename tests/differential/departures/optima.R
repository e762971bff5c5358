# Fits that R finds by a search that stops early.

# rstyle proposes its criterion and then its parameters. R takes the fit `held` at those only if
# its own criterion is no higher there, by 1e-6, than at its `own` fit.
borrowed$optimum <- function(own, held, criterion = function(fit) -2 * c(logLik(fit))) {
  offered <- if (length(proposed)) attempt(held(proposed[-1] * (1 - last_bit(length(proposed) - 1))))
  if (is.null(offered) || isTRUE(criterion(offered) > attempt(criterion(own)) + 1e-6)) return(own)
  departs("rstyle's optimum is no worse, by R's own criterion")
  offered
}

# The fixed effects of a glmer are separated if those of the glm with the canonical link are.
borrowed$check_separation <- function(x, y, weights, family) {
  if (family$link %in% c("sqrt", "identity")) return() # a mean of 0 is at finite estimates
  family <- get(family$family)()
  q <- qr.Q(qr(x)) * sqrt(nrow(x))
  derivatives <- function(at) {
    mu <- family$linkinv(drop(q %*% at))
    list(
      value = -sum(family$dev.resids(y, mu, weights)) / 2, gradient = drop(crossprod(q, weights * (y - mu))),
      information = crossprod(q * sqrt(weights * family$variance(mu)))
    )
  }
  climb(derivatives, numeric(ncol(q)), sum(weights))
}

amend("base", "zapsmall", function(x, ...) {
  if (environmentName(topenv(parent.frame())) != "lmerTest") return(plain(x, ...))
  departs("type III contrasts are not rounded to 7 digits")
  plain(x, 13)
})

# R's gls is shown only the estimable columns. Its own `singular.ok` would count the others.
amend("nlme", "gls", function(...) {
  estimable <- function(...) {
    x <- model.matrix(...)
    kept <- with(qr(x), sort(pivot[seq_len(rank)]))
    if (length(kept) < ncol(x)) departs("gls takes aliased columns as lm does")
    structure(x[, kept, drop = FALSE], assign = attr(x, "assign")[kept])
  }
  fitter <- `environment<-`(plain, list2env(list(model.matrix = estimable), parent = environment(plain)))
  eval(`[[<-`(match.call(plain), 1, fitter), parent.frame())
})
