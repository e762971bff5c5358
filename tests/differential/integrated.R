# -2 times a generalized mixed model's log-likelihood, as a function of c(theta, beta), on lme4's
# matrices. lme4's own stops before the modes settle, which costs it 1e-3, and fails if pressed.
integrated <- function(formula, family, nodes) {
  parts <- lme4::glFormula(formula, d, family, weights = w, control = lme4::glmerControl(check.scaleX = "ignore"))
  plain <- glm(update(formula, . ~ 1), family, d, weights = w)
  y <- plain$y
  check_separation(parts$X, y, plain$prior.weights, family)
  deviances <- function(eta) family$dev.resids(y, family$linkinv(eta), plain$prior.weights)
  saturated <- 2 * c(logLik(plain)) + deviance(plain)
  function(parameters) {
    theta <- head(parameters, -ncol(parts$X))
    beta <- tail(parameters, ncol(parts$X))
    root <- parts$reTrms$Lambdat
    root@x <- theta[parts$reTrms$Lind]
    z <- t(as.matrix(root %*% parts$reTrms$Zt))
    eta <- function(u) c(parts$X %*% beta + z %*% u)
    penalized <- function(u) {
      if (family$valideta(eta(u)) && family$validmu(family$linkinv(eta(u)))) sum(deviances(eta(u)), u^2) else Inf
    }
    u <- numeric(ncol(z))
    for (i in 1:500) {
      mu <- family$linkinv(eta(u))
      gains <- plain$prior.weights * family$mu.eta(eta(u)) / family$variance(mu)
      m <- crossprod(z * sqrt(gains * family$mu.eta(eta(u)))) + diag(ncol(z))
      step <- c(solve(m, crossprod(z, gains * (y - mu)) - u))
      if (max(abs(step)) < 1e-11) break
      step <- step * if (i > 30) 0.5 else 1 # scoring can circle the mode
      ceiling <- penalized(u) + 1e-9
      while (!penalized(u + step) <= ceiling) step <- step / 2
      u <- u + step
    }
    stopifnot(i < 500)
    value <- penalized(u)
    if (nodes > 1) {
      rule <- lme4::GHrule(nodes)
      logs <- sapply(rule[, "z"], function(node) {
        at <- u + node / sqrt(diag(m))
        (node^2 - at^2 - rowsum(deviances(eta(at)), parts$reTrms$flist[[1]])) / 2
      })
      top <- apply(logs, 1, max)
      value <- -2 * sum(top + log(exp(logs - top) %*% rule[, "w"]))
    }
    c(value + determinant(m)$modulus - saturated, eta(u))
  }
}
