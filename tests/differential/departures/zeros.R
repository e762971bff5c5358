# zeroinfl, hurdle and tobit. R differentiates each row's log-likelihood, Newton's method finds the
# optimum, and pscl and AER answer from that.

AT_THE_PEAK <- "zeroinfl, hurdle and tobit are run to the optimum"
BOUNDARY <- "separation|no zero inflation|theta|did not converge|positive count|exactly"

# The rows, and for each part its columns, its offset and orthonormal combinations `q`.
parts_of <- function(call, where, count) {
  departs(AT_THE_PEAK)
  formula <- eval(call$formula, where)
  sides <- if (count == 2 && identical(as.list(formula[[3]])[[1]], quote(`|`))) as.list(formula[[3]])[-1] else rep(list(formula[[3]]), count)
  each <- lapply(sides, function(side) terms(`[[<-`(formula, 3, side), data = eval(call$data, where)))
  formula[[3]] <- Reduce(function(a, b) bquote((.(a)) + (.(b))), lapply(each, `[[`, 3))
  arguments <- as.list(call)[intersect(names(call), c("data", "weights", "subset", "na.action", "offset"))]
  frame <- eval(as.call(c(quote(model.frame), formula, arguments, drop.unused.levels = TRUE)), where)
  w <- model.weights(frame) %||% rep(1, nrow(frame))
  check_weights(w)
  stopifnot(nrow(frame) > 0, w >= 0)
  parts <- lapply(each, function(terms) {
    x <- withCallingHandlers(model.matrix(terms, frame), error = function(error) {
      if (grepl("2 or more levels", conditionMessage(error))) refuse("unused levels are dropped, as in lm", "only one level")
    })
    offsets <- vapply(as.list(attr(terms, "variables"))[1 + attr(terms, "offset")], deparse1, "")
    offset <- Reduce(`+`, frame[offsets], numeric(nrow(x)))
    stopifnot(is.finite(x), is.finite(offset))
    kept <- with(qr(x * sqrt(w), 1e-11), sort(pivot[seq_len(rank)]))
    mixing <- diag(sqrt(sum(w)), length(kept))
    if (length(kept)) mixing <- backsolve(qr.R(qr(x[, kept, drop = FALSE] * sqrt(w), 0)), mixing)
    list(x = x, kept = kept, mixing = mixing, q = shaken(x)[, kept, drop = FALSE] %*% mixing, offset = offset)
  })
  parts[[1]]$offset <- parts[[1]]$offset + (frame$`(offset)` %||% 0)
  list(frame = frame, parts = parts, y = model.response(frame), w = w)
}

# `rows` has an expression for each `kind` of row, in a (and b) for the parts and t if `has_spread`.
# Each start has the parts' coefficients and then t. The highest peak counts.
peak <- function(read, rows, kind, has_spread, starts) {
  one <- list(x = matrix(1, length(kind)), kept = 1, mixing = diag(1), q = matrix(1, length(kind)), offset = 0)
  parts <- c(setNames(read$parts, c("a", "b")[seq_along(read$parts)]), if (has_spread) list(t = one))
  owner <- rep(seq_along(parts), lengths(lapply(parts, `[[`, "kept")))
  q <- do.call(cbind, lapply(parts, `[[`, "q"))
  rows <- lapply(rows, deriv3, names(parts), c(names(parts), "y"))
  predictors <- function(at) Map(function(part, k) drop(part$q %*% at[owner == k]) + part$offset, parts, seq_along(parts))
  derivatives <- function(at) {
    found <- list(value = 0, gradient = 0 * at, information = 0 * outer(at, at))
    for (k in unique(kind[read$w > 0])) {
      own <- kind == k & read$w > 0
      each <- do.call(rows[[k]], lapply(c(predictors(at), list(y = read$y)), `[`, own))
      x <- q[own, , drop = FALSE]
      w <- read$w[own]
      found$value <- found$value + sum(w * each)
      found$gradient <- found$gradient + colSums(w * x * attr(each, "gradient")[, owner])
      bend <- function(j) colSums(w * x[, j] * x * attr(each, "hessian")[, owner[j], owner])
      found$information <- found$information - sapply(seq_along(at), bend)
    }
    found
  }
  back <- diag(length(owner))
  for (k in unique(owner)) back[owner == k, owner == k] <- parts[[k]]$mixing
  estimated <- unlist(lapply(parts, function(part) seq_len(ncol(part$x)) %in% part$kept), use.names = FALSE)
  starts <- lapply(Filter(function(start) length(start) == length(estimated), starts), function(start) attempt(backsolve(back, start[estimated])))
  peaks <- Filter(length, lapply(Filter(length, starts), function(at) attempt(climb(derivatives, at, sum(read$w)))))
  if (!length(peaks)) refuse("a boundary is reported", BOUNDARY)
  best <- peaks[[which.max(sapply(peaks, `[[`, "value"))]]
  if (any(sapply(starts, function(at) length(at) && isTRUE(derivatives(at)$value > best$value + 1e-6)))) refuse("a boundary is reported", BOUNDARY)
  covariance <- matrix(NA_real_, length(estimated), length(estimated))
  covariance[estimated, estimated] <- back %*% best$covariance %*% t(back)
  list(estimates = replace(estimated * NA, estimated, back %*% best$at), covariance = covariance, value = best$value, predictors = predictors(best$at), rank = sum(estimated))
}

CHANCE <- list( # of the event, and of its opposite
  logit = expression(1 / (1 + exp(-b)), 1 / (1 + exp(b))), probit = expression(pnorm(b), pnorm(-b)),
  cloglog = expression(-expm1(-exp(b)), exp(-exp(b))), cauchit = expression(0.5 + atan(b) / pi, 0.5 - atan(b) / pi)
)
LOG_COUNT <- expression(
  poisson = y * a - exp(a) - lgamma(y + 1), geometric = y * a - (y + 1) * log1p(exp(a)),
  negbin = lgamma(y + exp(t)) - lgamma(exp(t)) - lgamma(y + 1) + y * (a - t) - (y + exp(t)) * log1p(exp(a - t))
)
LOG_NONE <- expression(poisson = -exp(a), geometric = -log1p(exp(a)), negbin = -exp(t) * log1p(exp(a - t)))

two_parts <- function(class, call, where, plain, dist = "poisson", link = "logit") {
  read <- parts_of(call, where, 2)
  if (!any(read$y == 0 & read$w > 0)) refuse("counts without zeros are refused", "no zeros")
  if (!any(read$y > 0 & read$w > 0)) refuse("counts without zeros are refused", "0 in every")
  if (class == "hurdle" && max(read$y[read$w > 0]) == 1) refuse("a boundary is reported", "never above 1")
  with <- list(p = CHANCE[[link]][[1]], q = CHANCE[[link]][[2]], count = LOG_COUNT[[dist]], none = LOG_NONE[[dist]])
  forms <- list(
    zeroinfl = expression(log(p + q * exp(none)), log(q) + count, q * exp(a)),
    hurdle = expression(log(q), log(p) + count - log(-expm1(none)), p * exp(a) / -expm1(none))
  )
  forms <- lapply(forms[[class]], function(form) do.call(substitute, list(form, with)))
  early <- attempt(eval(as.call(c(plain, as.list(call[-1]))), where))
  has_theta <- dist == "negbin"
  starts <- c(list(c(coef(early), log(early$theta %||% numeric()))), lapply(if (has_theta) c(0, 2) else list(NULL), function(t) c(proposed, t)))
  if (is.null(early) && !length(proposed)) refuse("a boundary is reported", BOUNDARY)
  best <- peak(read, forms[1:2], 1 + (read$y > 0), has_theta, starts)
  if (has_theta && tail(best$estimates, 1) > 12) refuse("a boundary is reported", BOUNDARY) # a peak made of rounding
  columns <- setNames(lapply(read$parts, function(part) colnames(part$x)), c("count", "zero"))
  part <- factor(rep(names(columns), lengths(columns)), names(columns))
  shown <- seq_along(part)
  mean <- setNames(eval(forms[[3]], best$predictors), rownames(read$frame))
  named <- function(value) if (has_theta && class == "hurdle") c(count = value) else if (has_theta) value
  structure(class = class, list(
    coefficients = lapply(split(setNames(best$estimates[shown], unlist(columns)), part), function(own) if (length(own)) own else numeric()), call = call, converged = TRUE,
    vcov = `dimnames<-`(best$covariance[shown, shown, drop = FALSE], rep(list(sprintf("%s_%s", part, unlist(columns))), 2)),
    theta = named(exp(tail(best$estimates, 1))), SE.logtheta = named(sqrt(tail(diag(best$covariance), 1))),
    fitted.values = mean, residuals = sqrt(read$w) * (read$y - mean), loglik = best$value, n = sum(read$w > 0),
    df.residual = sum(read$w > 0) - best$rank, link = link, dist = if (class == "hurdle") list(count = dist, zero = "binomial") else dist
  ))
}
amend("pscl", "zeroinfl", function(..., dist = "poisson", link = "logit") two_parts("zeroinfl", match.call(plain), parent.frame(), plain, dist, link))
amend("pscl", "hurdle", function(..., dist = "poisson", link = "logit") two_parts("hurdle", match.call(plain), parent.frame(), plain, dist, link))

# pscl can't name the coefficients of an empty part.
amend("pscl", c("coef.zeroinfl", "coef.hurdle"), function(object, model = "full", ...) {
  if (model != "full") return(plain(object, model, ...))
  setNames(unlist(object$coefficients), rownames(object$vcov))
})

LOG_ERROR <- list( # below the limit, at a value, and above the limit
  gaussian = expression(log(pnorm(z)), -z^2 / 2 - log(2 * pi) / 2 - t, log(pnorm(-z))),
  logistic = expression(-log1p(exp(-z)), -log1p(exp(z)) - log1p(exp(-z)) - t, -log1p(exp(z))),
  extreme = expression(log(-expm1(-exp(z))), z - exp(z) - t, -exp(z))
)

amend("AER", "tobit", function(..., left = 0, right = Inf, dist = "gaussian") {
  call <- match.call(plain)
  read <- parts_of(call, parent.frame(), 1)
  read$y <- pmin(pmax(read$y, left), right)
  kind <- 2 - (read$y == left) + (read$y == right)
  if (!any(kind == 2 & read$w > 0)) refuse("a response that is all censored is refused", "censored in every")
  rows <- lapply(LOG_ERROR[[dist]], function(form) do.call(substitute, list(form, list(z = quote((y - a) / exp(t))))))
  part <- read$parts[[1]]
  plain_fit <- lm.wfit(part$x[, part$kept, drop = FALSE], read$y - part$offset, read$w, tol = 1e-11)
  slopes <- replace(numeric(ncol(part$x)), part$kept, plain_fit$coefficients)
  best <- peak(read, rows, kind, TRUE, list(c(slopes, log(weighted.mean(plain_fit$residuals^2, read$w)) / 2)))
  structure(class = c("tobit", "survreg"), list(
    coefficients = setNames(head(best$estimates, -1), colnames(part$x)), scale = exp(tail(best$estimates, 1)), call = call,
    var = `dimnames<-`(best$covariance, rep(list(c(colnames(part$x), "Log(scale)")), 2)), loglik = c(NA, best$value),
    df = best$rank, df.residual = sum(read$w > 0) - best$rank, linear.predictors = unname(best$predictors$a)
  ))
})
amend("AER", "vcov.tobit", function(object, ...) object$var)
