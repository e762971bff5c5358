# Smoothing splines.

# R's own search, made again between other limits where a smoother curve is clearly better.
amend("stats", "smooth.spline", function(x, y, w = NULL, ...) {
  given <- list(...)
  y <- shaken(y)
  x <- x * (1 + last_bit(length(x)))[match(x, x)] # ties stay tied
  run <- function(...) do.call(plain, c(list(x, y, w), given, list(...)))
  between <- function(low, high) run(control.spar = list(low = low, high = high))
  score <- function(fit) {
    if (is.null(fit) || (given$penalty %||% 1) * fit$df > length(x) + 0.01) Inf else fit$crit
  }
  fit <- run()
  is_searched <- is.null(given$spar) && is.null(given$lambda)
  if (is_searched && is.null(given$df)) {
    grid <- Filter(function(spar) spar > fit$spar + 0.3, seq(1.5, -1.5, -0.3))
    scores <- vapply(grid, function(spar) score(attempt(between(spar - 1e-9, spar))), 0)
    if (any(scores < 0.9 * score(fit), na.rm = TRUE)) {
      departs("a spline's search leaves a dip that a smoother curve beats")
      best <- grid[which.min(scores)]
      fit <- between(best - 0.3, min(best + 0.3, 1.5))
    }
  }
  if (is_searched && fit$spar > 1.49 && fit$df > 1.01 * (given$df %||% 2.5)) {
    departs("a spline's search goes past 1.5 while the curve is rough")
    fit <- between(1.5, 3)
  }
  fit$call <- `[[<-`(match.call(plain), 1, quote(smooth.spline))
  fit
})
