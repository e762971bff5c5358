# Influence, and the covariances that are built from rows.

EMPTY <- "an empty model is treated as any other"
NO_DF <- "no residual df leaves no influence or tests"

# The fit as if its rows of weight 0 had never been there.
without_weightless <- function(fit) {
  present <- prior_weights(fit) > 0
  if (all(present)) return(fit)
  departs(WEIGHTLESS)
  x <- model.matrix(fit)
  fit$x <- structure(x[present, , drop = FALSE], assign = attr(x, "assign"))
  fit$model <- fit$model[present, , drop = FALSE]
  by_row <- c("residuals", "fitted.values", "weights", "prior.weights", "linear.predictors", "y", "offset")
  for (part in intersect(by_row, names(fit))) fit[[part]] <- fit[[part]][present]
  fit$na.action <- NULL
  fit
}

# Of the rows that residuals() gives, those that have a measure of influence.
is_shown <- function(fit) !naresid(fit$na.action, prior_weights(fit)) %in% 0

sigma_of_all <- function(fit) if (fit$df.residual) sqrt(deviance(fit) / fit$df.residual) else NaN

amend("stats", "lm.influence", function(model, do.coef = TRUE) {
  padding <- model$na.action
  model$na.action <- NULL
  found <- plain(without_weightless(model), do.coef)
  whole <- found$hat > 1 - 1e-10
  if (any(found$hat[whole] < 1)) departs("a leverage within rounding error of 1 is 1")
  found$hat[whole] <- 1
  if (do.coef && nudge && model$rank) found$coefficients <- found$coefficients + rounded_pulls(model, found$wt.res / (1 - found$hat))
  if (do.coef) found$coefficients[whole, ] <- 0
  variance <- (sum(found$wt.res^2) - ifelse(whole, 0, found$wt.res^2 / (1 - found$hat))) / (model$df.residual - 1)
  if (model$df.residual < 2) variance[] <- NaN
  if (!isTRUE(all.equal(sqrt(variance), found$sigma))) departs("sigma without a row is NaN where it is undefined")
  found$sigma[] <- sqrt(variance)
  if (!inherits(padding, "exclude")) return(found)
  departs("an excluded row keeps its label and its place")
  rows <- naresid(padding, prior_weights(model))
  kept <- is.na(rows) | rows > 0
  at <- match(seq_along(rows), which(rows > 0))[kept]
  labels <- names(naresid(padding, model$residuals))[kept]
  padded <- lapply(Filter(Negate(is.null), found), function(part) if (is.matrix(part)) `rownames<-`(rows_of(part, at), labels) else setNames(part[at], labels))
  padded$hat[is.na(at)] <- 0
  if (do.coef) padded$coefficients[is.na(at), ] <- 0
  padded$sigma[is.na(at)] <- sigma_of_all(model)
  padded
})

# An excluded row moves no coefficient, even where sigma is undefined.
amend("stats", "dfbetas.lm", function(model, ...) {
  found <- plain(model, ...)
  found[is.na(naresid(model$na.action, prior_weights(model)))[is_shown(model)], ] <- 0
  found
})

amend("stats", "influence.measures", function(model, ...) {
  if (!model$df.residual) refuse(NO_DF, "degrees of freedom|more rows")
  found <- if (is_empty(model)) empty_influence(model) else plain(model, ...)
  if (anyNA(found$is.inf)) departs("an undefined measure is not flagged")
  found$is.inf[is.na(found$is.inf)] <- FALSE
  found
})

amend("stats", "influence.glm", function(model, ...) {
  found <- lm.influence(model, ...)
  names(found)[names(found) == "wt.res"] <- "dev.res"
  found$pear.res <- residuals(model, type = "pearson")[is_shown(model)]
  found
})

amend("stats", "weighted.residuals", function(obj, ...) {
  found <- plain(obj, ...)
  setNames(found, names(residuals(obj))[is_shown(obj)])
})

amend("stats", "qr.lm", function(x, ...) {
  if (length(coef(x))) return(plain(x, ...))
  departs(EMPTY)
  qr(matrix(0, sum(prior_weights(x) > 0), 0))
})

# Each letter that is not ASCII stands in as an unused ASCII letter of its kind.
amend("base", "abbreviate", function(names.arg, ...) {
  if (all(nchar(names.arg) == nchar(names.arg, "bytes"))) return(plain(names.arg, ...))
  departs("names that are not ASCII are abbreviated as others are")
  vowels <- c("a", "e", "i", "o", "u")
  shortened <- function(name, length) {
    own <- strsplit(name, "")[[1]]
    standing <- own
    for (letter in unique(own[nchar(own, "bytes") > 1])) {
      kind <- if (grepl("[à-åè-ïò-öø-ü]", letter)) vowels else if (grepl("\\p{Ll}", letter, perl = TRUE)) setdiff(letters, vowels) else LETTERS
      standing[own == letter] <- c(setdiff(kind, standing), tail(kind, 1))[1]
    }
    following <- function(at, letter) at + match(letter, standing[seq_along(standing) > at])
    paste(own[Reduce(following, strsplit(plain(paste(standing, collapse = ""), length), "")[[1]], 0, accumulate = TRUE)], collapse = "")
  }
  short <- vapply(names.arg, shortened, "", 4)
  for (length in seq_len(max(nchar(names.arg)))[-(1:4)]) {
    shared <- short %in% short[duplicated(short)]
    short[shared] <- vapply(names.arg[shared], shortened, "", length)
  }
  short
})

amend("car", "vif.default", function(mod, ...) {
  if (mod$df.residual) return(plain(mod, ...))
  departs("vif needs no residual df")
  mod$df.residual <- 1
  mod$residuals[] <- 1
  plain(mod, ...)
})

amend("broom", c("augment.lm", "augment.glm"), function(x, ...) {
  x$na.action <- NULL
  present <- prior_weights(x) > 0
  spread <- function(values, absent = 0) replace(rep(absent, length(present)), present, values)
  measures <- influence(x, do.coef = FALSE)
  departs("augment is made from R's measures, row by row")
  data.frame(
    .fitted = predict(x), .resid = if (inherits(x, "glm")) resid(x) else x$residuals, .hat = spread(measures$hat),
    .sigma = spread(measures$sigma, sigma_of_all(x)), .cooksd = spread(cooks.distance(x)), .std.resid = spread(rstandard(x), NA)
  )
})
