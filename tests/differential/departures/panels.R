# Fixed effects.

# Separation shows in a count of 0 whose mean goes on falling as the tolerance is tightened.
amend("fixest", "fepois", function(...) {
  call <- match.call(plain)
  call[[1]] <- plain
  fit <- eval(call, parent.frame())
  least <- min(fitted(fit))
  if (least < 1e-7 && min(fitted(eval(`[[<-`(call, "glm.tol", 1e-5), parent.frame()))) > 100 * least) refuse("separation is reported", "separation")
  fit
})

# fixest's logLik counts the variance, and so gives the criteria that compare with lm's.
amend("fixest", "AIC.fixest", function(object, ..., k = 2) {
  if (object$method == "feols") departs("feols's AIC and BIC count the variance")
  AIC(logLik(object), k = k)
})
amend("fixest", "BIC.fixest", function(object, ...) AIC(object, k = log(nobs(object))))

amend("fixest", "mat_posdef_fix", function(X, ...) {
  fixed <- plain(X, ...)
  shape <- eigen(X, symmetric = TRUE)
  if (min(shape$values) >= 1e-16) return(fixed)
  departs("only a covariance's negative eigenvalues are changed")
  if (min(shape$values) < 0) fixed[] <- shape$vectors %*% (pmax(shape$values, 0) * t(shape$vectors)) else fixed[] <- X
  fixed
})
