# polr and multinom. Their own optimisers stop early, so Newton's method finishes the job, and MASS
# and nnet print what it found.

OPTIMUM <- "polr and multinom are run to the optimum"

# `derivatives` gives the value, the gradient and the information.
climb <- function(derivatives, at, weight) {
  now <- derivatives(at)
  for (iteration in 1:200) {
    shape <- eigen(now$information, symmetric = TRUE)
    step <- drop(shape$vectors %*% (crossprod(shape$vectors, now$gradient) / pmax(abs(shape$values), 1e-14 * weight)))
    if (sum(step * now$gradient) < 1e-24 * weight) break
    step <- step / max(1, sqrt(sum(step^2)) / (1 + sqrt(sum(at^2))))
    for (halving in 1:40) {
      ahead <- derivatives(at + step)
      if (isTRUE(ahead$value >= now$value - 1e-13 * weight) && all(is.finite(ahead$information))) break
      step <- step / 2
    }
    at <- at + step
    now <- ahead
  }
  if (min(shape$values) < 1e-10 * weight) refuse("separation is reported", "separation")
  c(now, list(at = blurred(at + step), covariance = solve(now$information)))
}

# The rows, the observed shares, and orthonormal combinations `q` of the columns that are not aliased.
categories_of <- function(call, where, ordinal) {
  departs(OPTIMUM)
  arguments <- as.list(call)[intersect(names(call), c("formula", "data", "weights", "subset", "na.action", "offset"))]
  frame <- eval(as.call(c(quote(model.frame), arguments, drop.unused.levels = TRUE)), where)
  stopifnot(nrow(frame) > 0)
  terms <- attr(frame, "terms")
  if (ordinal) attr(terms, "intercept") <- 1L
  attr(frame, "terms") <- terms
  x <- withCallingHandlers(model.matrix(terms, frame, eval(call$contrasts, where)), error = function(error) {
    if (grepl("2 or more levels", conditionMessage(error))) refuse("unused levels are dropped, as in lm", "only one level")
  })
  weights <- model.weights(frame) %||% rep(1, nrow(x))
  check_weights(weights)
  stopifnot(weights >= 0, is.finite(x), is.finite(model.offset(frame)))
  y <- model.response(frame)
  counts <- if (is.matrix(y)) y else nnet::class.ind(as.factor(y))
  counts <- counts[, colSums(counts * if (is.matrix(y)) 1 else weights) > 0, drop = FALSE]
  if (ncol(counts) < 2 + ordinal) refuse("too few categories are refused", "only (two|the) categor|no observations")
  if (!ncol(x)) refuse("a multinom without coefficients is refused", "no coefficient")
  if (!ordinal && ncol(counts) > 2 && length(model.offset(frame))) refuse("an offset needs two categories", "only for two")
  present <- rowSums(counts * weights) > 0
  centres <- attr(terms, "intercept") * c(0, colMeans(x[present, -1, drop = FALSE]))
  kept <- with(qr(x[present, , drop = FALSE] * sqrt(weights[present]), 1e-11), sort(pivot[seq_len(rank)]))
  centred <- sweep(shaken(x), 2, centres)[, kept, drop = FALSE]
  mixing <- backsolve(qr.R(qr(centred[present, , drop = FALSE], 0)), diag(sqrt(sum(present)), length(kept)))
  q <- centred %*% mixing
  mixing[1, ] <- mixing[1, ] - centres[kept] %*% mixing
  list(
    x = x, kept = kept, q = q, mixing = mixing, counts = counts * weights, present = present, is_matrix = is.matrix(y),
    offset = model.offset(frame) %||% numeric(nrow(x)),
    parts = list(
      call = call, terms = terms, model = frame, lev = colnames(counts), na.action = attr(frame, "na.action"),
      contrasts = attr(x, "contrasts"), xlevels = .getXlevels(terms, frame), weights = matrix(rowSums(counts * weights))
    )
  )
}

# No fit of R's own may beat the optimum.
check_against <- function(plain, call, where, fit) {
  early <- attempt(eval(as.call(c(plain, as.list(call[-1]))), where))
  stopifnot(is.null(early) || length(fit$model$`(offset)`) || early$deviance >= fit$deviance - 1e-6 * (1 + fit$deviance))
  fit
}

gumbel <- function(z, lower.tail = TRUE) if (lower.tail) exp(-exp(-z)) else -expm1(-exp(-z))
LATENT <- list(
  logistic = list(p = plogis, d = dlogis, slope = function(z) 1 - 2 * plogis(z)),
  probit = list(p = pnorm, d = dnorm, slope = function(z) -z),
  cauchit = list(p = pcauchy, d = dcauchy, slope = function(z) -2 * z / (1 + z^2)),
  loglog = list(p = gumbel, d = function(z) exp(-z - exp(-z)), slope = function(z) expm1(-z)),
  cloglog = list(p = function(z, lower.tail = TRUE) gumbel(-z, !lower.tail), d = function(z) exp(z - exp(z)), slope = function(z) -expm1(z))
)
between <- function(latent, low, high) {
  ifelse(low > 0, latent$p(low, lower.tail = FALSE) - latent$p(high, lower.tail = FALSE), latent$p(high) - latent$p(low))
}

amend("MASS", "polr", function(..., method = "logistic") {
  call <- match.call(plain)
  read <- categories_of(call, parent.frame(), TRUE)
  latent <- LATENT[[method]]
  levels <- read$parts$lev
  cuts <- length(levels) - 1
  slopes <- seq_len(ncol(read$q) - 1)
  counts <- read$counts[read$present, , drop = FALSE]
  w <- rowSums(counts)
  y <- max.col(counts, "first")
  # Each end of a row's interval is linear in the parameters.
  designs <- lapply(0:1, function(up) cbind(-read$q[read$present, -1, drop = FALSE], outer(y - 1 + up, 1:cuts, "==")))
  derivatives <- function(at) {
    ends <- lapply(designs, function(design) drop(design %*% at) - read$offset[read$present])
    ends <- list(replace(ends[[1]], y == 1, -Inf), replace(ends[[2]], y > cuts, Inf))
    p <- between(latent, ends[[1]], ends[[2]])
    over_p <- function(f) lapply(ends, function(z) ifelse(is.finite(f(z)), f(z), 0) / p)
    first <- over_p(latent$d)
    second <- over_p(function(z) latent$d(z) * latent$slope(z))
    scores <- designs[[2]] * first[[2]] - designs[[1]] * first[[1]]
    bend <- function(end) crossprod(designs[[end]], designs[[end]] * w * second[[end]])
    list(value = sum(w * log(p)), gradient = colSums(w * scores), information = crossprod(scores, w * scores) - bend(2) + bend(1))
  }
  best <- climb(derivatives, c(0 * slopes, seq(-1, 1, length.out = cuts) + mean(read$offset)), sum(w))
  back <- diag(length(best$at))
  back[, slopes] <- rbind(read$mixing[-1, -1, drop = FALSE], matrix(-read$mixing[1, -1], cuts, length(slopes), TRUE))
  rownames(back) <- c(colnames(read$x)[read$kept[-1]], paste(levels[1:cuts], levels[-1], sep = "|"))
  estimates <- drop(back %*% best$at)
  fit <- structure(class = "polr", c(read$parts, list(
    coefficients = estimates[slopes], zeta = tail(estimates, cuts), deviance = -2 * best$value, edf = length(estimates),
    n = sum(w), nobs = sum(w), df.residual = sum(w) - length(estimates), method = method, convergence = 0,
    covariance = back %*% best$covariance %*% t(back), read = read
  )))
  fit$probabilities <- function(x, offset) {
    ends <- outer(-drop(x[, read$kept[-1], drop = FALSE] %*% fit$coefficients) - offset, c(-Inf, fit$zeta, Inf), "+")
    `dimnames<-`(between(latent, ends[, -(cuts + 2), drop = FALSE], ends[, -1, drop = FALSE]), list(rownames(x), levels))
  }
  fit$fitted.values <- fit$probabilities(read$x, read$offset)
  if (method == "cauchit") fit else check_against(plain, call, parent.frame(), fit)
})

amend("nnet", "multinom", function(...) {
  call <- match.call(plain)
  read <- categories_of(call, parent.frame(), FALSE)
  others <- read$parts$lev[-1]
  counts <- read$counts[read$present, , drop = FALSE]
  q <- read$q[read$present, , drop = FALSE]
  w <- rowSums(counts)
  shares <- function(odds) proportions(exp(cbind(0, odds) - pmax(0, apply(odds, 1, max))), 1)
  derivatives <- function(at) {
    p <- shares(q %*% matrix(at, ncol(q)) + read$offset[read$present])
    block <- function(k, l) crossprod(q, q * w * p[, k] * ((k == l) - p[, l]))
    each <- seq_along(others) + 1
    information <- do.call(rbind, lapply(each, function(k) do.call(cbind, lapply(each, block, k))))
    list(value = sum((counts * log(p))[counts > 0]), gradient = c(crossprod(q, (counts - w * p)[, -1])), information = information)
  }
  best <- climb(derivatives, numeric(ncol(q) * length(others)), sum(w))
  columns <- colnames(read$x)
  back <- diag(length(others)) %x% read$mixing
  estimated <- rep(seq_along(columns) %in% read$kept, length(others))
  estimates <- matrix(replace(estimated * NA, estimated, back %*% best$at), length(others), byrow = TRUE, dimnames = list(others, columns))
  is_binomial <- length(others) == 1 && !read$is_matrix
  names <- if (is_binomial) columns else paste(rep(others, each = length(columns)), columns, sep = ":")
  covariance <- matrix(NA_real_, length(names), length(names), dimnames = list(names, names))
  covariance[estimated, estimated] <- back %*% best$covariance %*% t(back)
  fit <- structure(class = c("multinom", "nnet"), c(read$parts, list(
    wts = if (is_binomial) c(0, estimates) else c(t(rbind(0, cbind(0, estimates)))), deviance = -2 * best$value,
    edf = sum(estimated), AIC = 2 * (sum(estimated) - best$value), vcoefnames = columns, coefnames = columns,
    n = c(length(columns), 0, length(others) + !is_binomial), lab = read$parts$lev, covariance = covariance, read = read
  )))
  fit$probabilities <- function(x, offset) {
    odds <- x[, read$kept, drop = FALSE] %*% t(estimates[, read$kept, drop = FALSE]) + offset
    `dimnames<-`(shares(odds), list(rownames(x), read$parts$lev))
  }
  fit$fitted.values <- fit$probabilities(read$x, read$offset)
  fit$residuals <- matrix(0, sum(read$present), length(others) + 1) # anova counts them
  if (read$is_matrix) fit["lev"] <- list(NULL)
  check_against(plain, call, parent.frame(), fit)
})

# They would print 0L as 0, and NA_real_ as NA.
for (method in list(c("MASS", "polr"), c("nnet", "multinom"))) {
  amend(method[1], paste0(c("print.", "print.summary."), method[2]), function(x, ...) {
    environment(plain) <- list2env(list(dput = function(call, ...) dput(call)), parent = environment(plain))
    plain(x, ...)
  })
}

for (method in list(c("MASS", "vcov.polr"), c("nnet", "vcov.multinom"))) {
  amend(method[1], method[2], function(object, ...) object$covariance)
}

for (method in list(c("MASS", "predict.polr"), c("nnet", "predict.multinom"))) {
  amend(method[1], method[2], function(object, newdata, type) {
    terms <- delete.response(for_new_rows(object, newdata)$terms)
    frame <- model.frame(terms, newdata, na.action = na.pass, xlev = object$xlevels)
    x <- model.matrix(terms, frame, object$contrasts)
    offset <- (model.offset(frame) %||% 0) + (eval(object$call$offset, newdata) %||% 0)
    columns <- with(object$read, lm(numeric(nrow(x)) ~ 0 + x, weights = 1 * present, tol = 1e-11))
    blanked(object$probabilities(x, offset), !complete.cases(x + offset) | is_unknowable(columns, x))
  })
}
