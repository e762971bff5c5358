# Analysis of variance.

amend("stats", "TukeyHSD.aov", function(x, ...) {
  if (!x$df.residual) refuse("TukeyHSD refuses a fit with no error", "residual degrees of freedom")
  plain(x, ...)
})

amend("stats", "vcov.aov", function(object, ...) {
  if (!inherits(object, "mlm")) return(plain(object, ...))
  departs("vcov of an aov with several responses covers them all")
  vcov(structure(object, class = c("mlm", "lm")))
})

amend("emmeans", "emmeans", function(object, ...) {
  found <- attempt(plain(object, ...))
  if (!is.null(found)) return(found)
  departs("emmeans uses the fit's own rows")
  plain(object, ..., data = d[rownames(object$model), ])
})

# R drops a column from a stratum where its sum of squares is under 1e-5, so it is given larger units.
amend("stats", "aov", function(...) {
  call <- match.call(plain)
  where <- parent.frame()
  run <- function(fitter) eval(`[[<-`(call, 1, fitter), where)
  fit <- run(plain)
  if (!inherits(fit, "aovlist")) return(`$<-`(fit, "call", call))
  magnified <- function(...) {
    x <- model.matrix(...)
    x * rep(ifelse(attr(x, "assign") > 0, 2^14, 1), each = nrow(x))
  }
  whole <- run(`environment<-`(plain, list2env(list(model.matrix = magnified), parent = environment(plain))))
  widths <- function(strata) lengths(lapply(strata[names(strata) != "(Intercept)"], `[[`, "coefficients"))
  if (identical(widths(whole), widths(fit))) return(structure(fit, call = call))
  departs("a column is judged by its own spread in each stratum")
  structure(whole, call = call)
})

# 1 - (1 - p)^k is k p to every digit, where it rounds to nothing.
amend("emmeans", ".adj.p.value", function(t, DF, adjust, ...) {
  found <- plain(t, DF, adjust, ...)
  tiny <- if (found$adjust == "sidak") which(found$pval < 1e-9)
  if (length(tiny)) departs("Sidak's tiny p-values keep their digits")
  if (length(tiny)) found$pval[tiny] <- plain(t, DF, "bonferroni", ...)$pval[tiny]
  found
})
