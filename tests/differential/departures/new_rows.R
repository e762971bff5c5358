# Prediction.

TAUGHT <- "new rows get what the training rows taught"

# The expression, with what it learns from the training rows written in.
frozen <- function(expression, training) {
  if (!is.call(expression)) return(expression)
  value <- attempt(eval(expression, training, globalenv()))
  uses_rows <- any(all.vars(expression) %in% c(names(training), "d"))
  if (uses_rows && !is.null(value) && NROW(value) != nrow(training)) return(value)
  name <- deparse(expression[[1]])
  inner <- function(i) eval(expression[[i]], training, globalenv())
  if (name == "ave") {
    groups <- as.list(expression[-(1:2)])
    known <- eval(as.call(c(quote(paste), groups)), training)
    looked_up <- function(...) {
      if (any(complete.cases(...) & !paste(...) %in% known)) unseen <<- TRUE
      value[match(paste(...), known)]
    }
    return(as.call(c(looked_up, groups)))
  }
  if (name == "reorder") return(call("factor", expression[[2]], levels(value)))
  if (name == "cut" && length(inner(3)) == 1) {
    ends <- range(inner(2), na.rm = TRUE)
    breaks <- seq(ends[1], ends[2], length.out = inner(3) + 1)
    expression[[3]] <- replace(breaks, c(1, length(breaks)), ends + c(-1, 1) * diff(ends) / 1000)
  }
  if (name == "poly" && is.matrix(inner(2))) return(frozen(`[[<-`(expression, 2, call("c", expression[[2]])), training))
  if (name == "polym") expression$coefs <- attr(value, "coefs")
  for (i in seq_along(expression)[-1]) {
    if (is.call(expression[[i]])) expression[[i]] <- frozen(expression[[i]], training)
  }
  if (name == "scale") {
    learned <- lapply(c(center = "scaled:center", scale = "scaled:scale"), function(it) attr(value, it) %||% FALSE)
    return(as.call(c(quote(scale), expression[[2]], learned)))
  }
  if (name %in% c("poly", "bs", "ns", "splines::bs", "splines::ns")) makepredictcall(value, expression) else expression
}

rows_of <- function(value, rows) if (is.matrix(value)) value[rows, , drop = FALSE] else value[rows]

unseen <- FALSE # whether ave() has met a group that the training rows lack

# A variable's values for the new rows, computed below the training rows, which must keep theirs.
replayed <- function(variable, training, new) {
  n <- nrow(training)
  recipe <- frozen(variable, training)
  on <- function(rows) attempt(eval(recipe, rows, globalenv()))
  before <- eval(variable, training, globalenv())
  together <- rbind(training, new)
  shuffled <- c(n + seq_len(nrow(new)), 2:n, 1)
  unseen <<- FALSE
  after <- on(together)
  if (unseen) refuse(TAUGHT, "new level")
  keeps <- function(values, at) {
    NROW(values) == nrow(together) && isTRUE(all.equal(as.vector(rows_of(values, at)), as.vector(before), check.attributes = FALSE))
  }
  by_position <- grepl("\\b(rank|cum[a-z]+|rev|seq_along|diff|head|tail|gl|rep)\\(|\\bd[$[]|1:length|\\[-length", deparse1(recipe))
  if (by_position && !is.character(recipe) || !keeps(after, seq_len(n)) || !keeps(on(together[shuffled, , drop = FALSE]), order(shuffled)[seq_len(n)])) {
    refuse(TAUGHT, "training rows only")
  }
  rows_of(after, -seq_len(n))
}

# The fit, with terms that give these rows' values whatever data they are evaluated in.
for_new_rows <- function(fit, new) {
  training <- eval(fit$call$data, globalenv())
  variables <- attr(fit$terms, "variables")
  for (i in seq_along(variables)[-(1:2)]) {
    if ((i - 1) %in% removed_variables(fit$terms)) {
      departs(REMOVED)
      value <- rows_of(fit$model[[i - 1]], rep(1, nrow(new)))
    } else {
      value <- replayed(variables[[i]], training, new)
      afresh <- attempt(eval(attr(fit$terms, "predvars")[[i]], new, globalenv()))
      if (!isTRUE(all.equal(afresh, value, check.attributes = FALSE))) departs(TAUGHT)
    }
    attr(fit$terms, "predvars")[[i]] <- value
  }
  attr(fit$terms, "dataClasses") <- NULL
  fit
}

# Whether each row breaks the linear dependencies among the training columns.
is_unknowable <- function(fit, x) {
  aliased <- is.na(coef(fit))
  if (!any(aliased)) return(logical(nrow(x)))
  training <- model.matrix(fit)[prior_weights(fit) > 0, , drop = FALSE]
  mixtures <- qr.coef(qr(training[, !aliased, drop = FALSE], tol = 0), training[, aliased, drop = FALSE])
  gap <- abs(x[, aliased, drop = FALSE] - x[, !aliased, drop = FALSE] %*% mixtures)
  sizes <- rep(sqrt(colSums(training[, aliased, drop = FALSE]^2)), each = nrow(x))
  unknowable <- rowSums(gap > 1e-7 * sizes + 1e-9 * abs(x[, !aliased, drop = FALSE]) %*% abs(mixtures), na.rm = TRUE) > 0
  if (any(unknowable)) departs("a row that can't be estimated is not predicted")
  unknowable
}

prior_weights <- function(fit) (if (inherits(fit, "glm")) fit$prior.weights else fit$weights) %||% rep(1, length(fit$residuals))

blanked <- function(result, rows) {
  if (is.list(result)) return(modifyList(result, lapply(result[c("fit", "se.fit")], blanked, rows)))
  if (is.matrix(result)) result[rows, ] <- NA else result[rows] <- NA
  result
}

for_fitted_rows <- function(fit, result) {
  if (in_residuals) return(result)
  blanked(result, naresid(fit$na.action, is_unknowable(fit, model.matrix(fit))) %in% TRUE)
}

amend("stats", "predict.glm", function(object, newdata, ...) {
  if (missing(newdata)) for_fitted_rows(object, plain(object, ...)) else plain(object, newdata, ...)
})

amend("stats", "predict.lm", function(object, newdata, ..., interval = "none") {
  if (missing(newdata) || is.null(newdata)) {
    if (is_empty(object)) {
      rows <- napredict(object$na.action, object$residuals)
      return(blanked(empty_prediction(object, napredict(object$na.action, object$offset), names(rows), interval, 1, ...), is.na(rows)))
    }
    return(for_fitted_rows(object, plain(object, ..., interval = interval)))
  }
  weights <- 1
  if (interval == "prediction" && !is.null(object$call$weights)) {
    departs("a prediction interval uses the new rows' weights")
    weights <- tryCatch(
      replayed(object$call$weights, d, newdata),
      due = function(refusal) refuse(TAUGHT, "training rows only|weights=")
    )
    if (any(weights < 0, na.rm = TRUE)) refuse(TAUGHT, "weights.*negative|negative.*weights")
  }
  object <- for_new_rows(object, newdata)
  terms <- delete.response(object$terms)
  frame <- model.frame(terms, newdata, na.action = na.pass, xlev = object$xlevels)
  x <- model.matrix(terms, frame, object$contrasts)
  result <- if (is_empty(object)) {
    offset <- (model.offset(frame) %||% 0) + (eval(object$call$offset, newdata) %||% 0)
    empty_prediction(object, offset, rownames(newdata), interval, weights, ...)
  } else {
    plain(object, newdata, ..., interval = interval, weights = weights, rankdeficient = "simple")
  }
  incomplete <- !complete.cases(x, model.offset(frame), eval(object$call$offset, newdata))
  if (any(incomplete)) departs("all results for an incomplete new row are NaN")
  blanked(result, incomplete | is_unknowable(object, x))
})

amend("stats", "predict.mlm", function(object, newdata, ...) {
  if (missing(newdata)) return(plain(object, ...))
  terms <- delete.response(object$terms)
  x <- model.matrix(terms, model.frame(terms, newdata, na.action = na.pass, xlev = object$xlevels), object$contrasts)
  first <- modifyList(object, list(coefficients = coef(object)[, 1], residuals = object$residuals[, 1]))
  blanked(plain(object, newdata, ...), is_unknowable(first, x))
})

# Every fitted row has a partial residual, whether or not its weight let it inform the fit.
amend("stats", c("residuals.lm", "residuals.glm"), function(object, ...) {
  in_residuals <<- TRUE
  on.exit(in_residuals <<- FALSE)
  plain(object, ...)
})
in_residuals <- FALSE

# `marginal` marks the question that rstyle answers with predictions(). Plain R ignores it.
amend("stats", "predict", function(object, ..., marginal = FALSE) {
  result <- plain(object, ...)
  if (!marginal) return(result)
  terms <- delete.response(for_new_rows(object, ..1)$terms)
  frame <- model.frame(terms, ..1, na.action = na.pass, xlev = object$xlevels)
  complete <- complete.cases(model.matrix(terms, frame, object$contrasts), model.offset(frame), eval(object$call$offset, ..1))
  if (!any(complete)) refuse("predictions() refuses rows that are all incomplete", "lacks a value")
  for (name in intersect(names(object$xlevels), names(..1))) {
    if (!all(..1[[name]] %in% c(NA, as.character(object$model[[name]][prior_weights(object) > 0])))) refuse(WEIGHTLESS, "has no level")
  }
  result
})

amend("boot", "cv.glm", function(data, glmfit, K) {
  FOLDS <- "a fold that can't be scored is refused"
  response <- formula(glmfit)[[2]]
  if (!identical(frozen(response, data), response)) refuse(FOLDS, "each fold would predict|from the training rows of a fold|training rows only|only one level")
  present <- rownames(glmfit$model)[prior_weights(glmfit) > 0]
  if (length(present) < nrow(data)) departs("rows that the fit left out are in no fold")
  kept <- glmfit
  kept$y <- glmfit$y[prior_weights(glmfit) > 0]
  kept$fitted.values <- glmfit$fitted.values[present]
  kept$na.action <- NULL
  cost <- function(y, predicted) {
    if (anyNA(predicted)) refuse(FOLDS, "predicted from the training|missing from the training")
    mean((y - predicted)^2)
  }
  withCallingHandlers(plain(data[present, , drop = FALSE], kept, cost, K), error = function(error) {
    if (grepl("has new level", conditionMessage(error))) refuse(FOLDS, "new level|missing from the training")
    if (grepl("binomial response has two", conditionMessage(error))) refuse(FOLDS, "missing from the training")
  })
})

# The fit has decided its rank, and predict() would decide again with a coarser tolerance.
amend("base", "qr.solve", function(a, ...) attempt(plain(a, ...)) %||% {
  departs(FAR)
  plain(a, ..., tol = 0)
})
