# Smoothing splines and loess.

# R's own search, made again between other limits where a smoother curve is clearly better.
amend("stats", "smooth.spline", function(x, y, w = NULL, ...) {
  given <- list(...)
  y <- shaken(y)
  x <- x * (1 + last_bit(length(x)))[match(x, x)] # ties stay tied
  # R moves an x that is on the last knot inwards by 1e-10, which 1 / (1 - leverage) magnifies.
  departs("a spline's last point stays where it is")
  knots <- unique(plain(x, y, w, spar = 0.5, nknots = given$nknots %||% .nknots.smspl)$fit$knot)
  knots[length(knots)] <- 1 + 1e-15
  run <- function(...) do.call(plain, c(list(x, y, w, all.knots = knots), given[names(given) != "nknots"], list(...)))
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

amend("stats", "fitted.smooth.spline", function(object, ...) {
  found <- plain(object, ...)
  if (anyNA(found)) departs("a row that a spline pools with a near one has a fitted value")
  predict(object, object$data$x)$y
})

# R prints the arguments that it passes on to loess.control as they were typed.
amend("stats", "loess", function(...) {
  call <- match.call(plain)
  settings <- which(names(call) %in% names(formals(loess.control)))
  sorted <- settings[order(match(names(call)[settings], names(formals(loess.control))))]
  if (is.unsorted(sorted)) departs("a call's arguments print in one order")
  fit <- eval(`[[<-`(call, 1, plain), parent.frame())
  fit$call <- call[replace(seq_along(call), settings, sorted)]
  fit
})
