# Analysis of variance.

amend("stats", "TukeyHSD.aov", function(x, ...) {
  if (!x$df.residual) refuse("TukeyHSD refuses a fit with no error", "residual degrees of freedom")
  plain(x, ...)
})
