# Fits that R finds by a search that stops early.

# rstyle proposes its criterion and then its parameters. R takes the fit `held` at those only if
# its own criterion is no higher there, by 1e-6, than at its `own` fit.
borrowed$optimum <- function(own, held, criterion = function(fit) -2 * c(logLik(fit))) {
  offered <- if (length(proposed)) attempt(held(proposed[-1]))
  if (is.null(offered) || isTRUE(criterion(offered) > attempt(criterion(own)) + 1e-6)) return(own)
  departs("rstyle's optimum is no worse, by R's own criterion")
  offered
}

amend("base", "zapsmall", function(x, ...) {
  if (environmentName(topenv(parent.frame())) != "lmerTest") return(plain(x, ...))
  departs("type III contrasts are not rounded to 7 digits")
  plain(x, 13)
})
