# Robust covariances. sandwich multiplies bread, meat and bread, which squares the design's condition
# number and can leave a variance of 0 negative. Here each is a sum of squares, from the fit's QR.

# How far each row's residual moves each coefficient.
pulls <- function(fit) {
  kept <- seq_len(fit$rank)
  residuals <- c(fit$residuals * sqrt(fit$weights %||% 1))
  q <- qr.Q(fit$qr)[, kept, drop = FALSE] * residuals
  t(backsolve(qr.R(fit$qr)[kept, kept, drop = FALSE], t(q))) + rounded_pulls(fit, residuals)
}

unless_cancelled <- function(product, fit, squares) {
  if (!class(fit)[1] %in% c("lm", "glm", "negbin") || !fit$rank) return(product)
  if (!all(is.finite(squares)) || isTRUE(all(abs(product - squares) <= 1e-10 * sqrt(abs(diag(squares) %o% diag(squares)))))) return(product)
  if (nudge && isTRUE(all(abs(product - squares) <= nudge * max(abs(squares))))) return(product) # its rounding is evidence
  departs("a robust variance is a sum of squares")
  replace(product, TRUE, squares)
}

amend("sandwich", "vcovHC.default", function(x, type = "HC3", ...) {
  fit <- without_weightless(x)
  if (...length() || type == "const") return(plain(fit, type = type, ...))
  unless_cancelled(plain(fit, type = type), fit, {
    hat <- hatvalues(`[[<-`(fit, "na.action", NULL))
    ratio <- hat / mean(hat)
    power <- switch(type, HC2 = 1, HC3 = 2, HC4 = pmin(ratio, 4), HC4m = pmin(ratio, 1) + pmin(ratio, 1.5), 0)
    crossprod(pulls(fit) / (1 - hat)^(power / 2)) * if (type == "HC1") length(hat) / fit$df.residual else 1
  })
})

amend("sandwich", "vcovCL", function(x, cluster, ..., cadjust = TRUE) {
  if (!x$df.residual) refuse(NO_DF, "degrees of freedom|more rows")
  fit <- `[[<-`(without_weightless(x), "na.action", NULL)
  cluster <- droplevels(cluster[rownames(fit$model), , drop = FALSE])
  if (nrow(cluster) < nrow(d)) departs(WEIGHTLESS)
  if (any(lengths(lapply(cluster, unique)) < 2)) refuse(NOTHING, "forms one cluster")
  if (...length()) return(plain(fit, cluster, ..., cadjust = cadjust))
  way <- function(groups) {
    sums <- rowsum(pulls(fit), groups)
    crossprod(sums) * (nrow(sums) / (nrow(sums) - 1))^cadjust
  }
  unless_cancelled(plain(fit, cluster, cadjust = cadjust), fit, {
    squares <- way(cluster[[1]])
    if (ncol(cluster) == 2) squares <- squares + (way(cluster[[2]]) - way(paste(cluster[[1]], cluster[[2]])))
    squares * if (inherits(fit, "glm")) 1 else (nrow(cluster) - 1) / fit$df.residual
  })
})
