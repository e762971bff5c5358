# Analysis of variance.

amend("stats", "TukeyHSD.aov", function(x, ...) {
  if (!x$df.residual) refuse("TukeyHSD refuses a fit with no error", "residual degrees of freedom")
  plain(x, ...)
})

amend("stats", "vcov.aov", function(object, ...) {
  if (!inherits(object, "mlm")) return(plain(object, ...))
  departs("vcov of an aov with several responses covers them all")
  vcov(structure(object, class = c("mlm", "lm")), complete = FALSE)
})
