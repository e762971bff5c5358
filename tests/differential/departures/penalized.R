# Ridge regression and subset searches.

amend("MASS", "lm.ridge", function(formula, data, ...) {
  fit <- plain(formula, data, ...)
  if (nrow(model.frame(formula, data)) > length(fit$scales) + fit$Inter) return(fit)
  departs("lm.ridge has no kHKB or kLW without residual degrees of freedom")
  modifyList(fit, list(kHKB = NaN, kLW = NaN))
})

amend("leaps", "regsubsets.formula", function(x, data, weights = NULL, ...) {
  omitted <- attr(model.frame(x, data), "na.action")
  if (!length(weights) || !length(omitted)) return(plain(x, data, weights, ...))
  departs("regsubsets drops the weights of incomplete rows")
  do.call(plain, list(x, data[-omitted, ], weights[-omitted], ...))
})

amend("glmnet", "glmnet", function(x, ...) {
  fit <- plain(x, ...)
  if (fit$jerr > -10000) return(fit)
  departs("dfmax sets no limit on the columns that ever enter")
  plain(x, ..., pmax = ncol(x))
})
