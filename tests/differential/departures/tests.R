# Tests, and comparisons of models.

NOTHING <- "a test of nothing is refused"
PERFECT <- "bptest and step refuse a perfect fit"
REFITTED <- "a table of single terms describes the models that it names"

is_perfect <- function(fit) (!inherits(fit, "glm") || extractAIC(fit)[2] %in% -Inf) && deviance(fit) <= 1e-26 * sum(prior_weights(fit) * fit$fitted.values^2)
present_rows <- function(fit) rownames(fit$model)[prior_weights(fit) > 0]

amend("lmtest", "bptest", function(formula, studentize) {
  fit <- without_weightless(formula)
  x <- model.matrix(fit)
  x <- sweep(x, 2, colMeans(x) * apply(x, 2, is_far))
  if (qr(cbind(1, x))$rank < 2 && fit$rank < 2) refuse(NOTHING, "predictor for the variance")
  if (is_perfect(fit)) refuse(PERFECT, "perfect, so bptest")
  departs("bptest uses the fit's residuals and a constant")
  design <- cbind(1, x[, !is.na(coef(fit)), drop = FALSE])
  kept <- with(qr(design), pivot[seq_len(rank)])
  columns <- list(e = c(fit$residuals), x = design[, -1], z = design[, kept])
  weights <- fit$weights # lmtest looks for this name beside the formula
  test <- plain(e ~ 0 + x, ~ 0 + z, studentize, do.call(data.frame, lapply(columns, I)), weights)
  modifyList(test, list(data.name = "fit"))
})

amend("stats", paste0("extractAIC.", c("lm", "glm", "negbin")), function(fit, ...) plain(without_weightless(fit), ...))

# The fit's own columns, less those of some terms, fitted again.
submodel <- function(fit, without) {
  x <- model.matrix(fit)
  x <- x[, !attr(x, "assign") %in% without, drop = FALSE]
  counts <- model.response(fit$model) # glm() starts from these, and drop1() from their shares
  if (is.matrix(counts) && ncol(counts) == 2) return(glm.fit(x, counts, model.weights(fit$model), fit$offset, fit$family))
  if (inherits(fit, "glm")) return(glm.fit(x, fit$y, fit$prior.weights, fit$offset, fit$family))
  made <- lm.wfit(x, model.response(fit$model, "numeric") - (fit$offset %||% 0), prior_weights(fit))
  list(rank = made$rank, deviance = sum(made$weights * made$residuals^2))
}

# The score for the larger model's columns, at the smaller model's estimates.
score_statistic <- function(smaller, x) {
  if (!is.finite(smaller$deviance)) return(NaN)
  explained <- lm.wfit(x, replace(smaller$residuals, smaller$weights == 0, 0), smaller$weights)$fitted.values
  if ("(Intercept)" %in% colnames(x)) explained <- explained - weighted.mean(explained, smaller$weights)
  sum(smaller$weights * explained^2)
}

# R's table of single terms, with each number computed again from whole fits.
refilled <- function(table, fit, others, adding, k) {
  n <- length(present_rows(fit))
  deviances <- c(deviance(fit), vapply(others, function(each) each[["deviance"]] %||% deviance(each), 0))
  ranks <- c(fit$rank, vapply(others, `[[`, 0, "rank"))
  df <- c(NA, abs(ranks[-1] - ranks[1]))
  gain <- function(values) c(NA, ifelse(df[-1] == 0, 0, values[-1] - values[1]) * if (adding) -1 else 1)
  is_glm <- inherits(fit, "glm")
  dispersion <- if (is_glm) summary(fit)$dispersion
  misfit <- if (is_glm && fit$family$family != "gaussian") deviances / dispersion else n * log(deviances / n)
  ratio <- pmax(0, gain(misfit))
  larger <- if (adding) seq_along(ranks) else 1
  f <- pmax(0, gain(deviances)) / df / (deviances[larger] / (n - ranks[larger]))
  f[df %in% 0] <- NA
  if (any(grepl("Rao", names(table)))) ratio <- c(NA, pmax(0, vapply(others, score_statistic, 0, model.matrix(fit)))) * (df > 0) / dispersion
  p <- ifelse(df > 0, pchisq(ratio, df, lower.tail = FALSE), NA)
  right <- list(
    Df = df, `Sum of Sq` = gain(deviances), RSS = deviances, Deviance = deviances,
    AIC = misfit + k * ranks + if (is_glm) extractAIC(fit, k = 0)[2] - misfit[1] else 0,
    LRT = ratio, `scaled dev.` = ratio, `Rao score` = ratio, `scaled Rao sc.` = ratio, `Pr(>Chi)` = p,
    `F value` = f, `Pr(>F)` = pf(f, df, n - ranks[larger], lower.tail = FALSE)
  )
  for (column in names(table)) {
    is_close <- abs(table[[column]] - right[[column]]) <= 1e-10 * abs(right[[column]])
    if (isTRUE(all(is_close | is.na(table[[column]]) & is.na(right[[column]])))) next
    departs(REFITTED)
    table[[column]] <- unname(right[[column]])
  }
  table
}

# R fails on a dispersion of NaN, so any other gives the table's layout.
blank_table <- function(fit, tabulate) {
  if (!inherits(fit, "glm") || !is.nan(summary(fit)$dispersion)) return(tabulate(0))
  departs("a saturated glm has a table of single terms")
  table <- tabulate(2)
  structure(table, heading = grep("scale:", attr(table, "heading"), invert = TRUE, value = TRUE))
}

amend("stats", c("drop1.lm", "drop1.glm"), function(object, scale, ..., k = 2) {
  table <- blank_table(object, function(scale) plain(object, scale = scale, ..., k = k))
  dropped <- match(rownames(table)[-1], attr(object$terms, "term.labels"))
  refilled(table, object, lapply(dropped, submodel, fit = object), FALSE, k)
})

amend("stats", c("add1.lm", "add1.glm"), function(object, scope, scale, ..., k = 2) {
  table <- blank_table(object, function(scale) plain(object, scope, scale = scale, ..., k = k))
  held <- object
  if (inherits(object, "negbin")) { # single terms are compared at the fit's own theta
    held$call[[1]] <- quote(glm)
    held$call$init.theta <- held$call$link <- NULL
    held$call$family <- object$family
  }
  larger <- lapply(rownames(table)[-1], function(term) update(held, paste("~ . +", term)))
  refilled(table, object, larger, TRUE, k)
})

amend("stats", "step", function(object, ...) {
  if (is_perfect(object)) refuse(PERFECT, "fits perfectly")
  withCallingHandlers(plain(object, ...), error = function(error) {
    if (grepl("number of rows in use", conditionMessage(error))) refuse(OTHER_ROWS, "fitted to different rows")
  })
})

OTHER_ROWS <- "fits to different rows are not compared"
amend("stats", "anova", function(object, ...) {
  if (!...length() || !inherits(object, "lm")) return(plain(object, ...))
  if (!identical(present_rows(object), present_rows(..1))) refuse(OTHER_ROWS, "fitted to different rows")
  table <- plain(without_weightless(object), without_weightless(..1))
  if (inherits(object, "negbin")) {
    df <- table[2, "   df"]
    table[2, "Pr(Chi)"] <- if (df) pchisq(table[2, "LR stat."], df, lower.tail = FALSE) else NA
  }
  table
})

# car refuses a residual sum of squares that is small in absolute terms, so it gets a larger one.
amend("car", "linearHypothesis.lm", function(model, hypothesis.matrix, rhs = NULL, ...) {
  if (!model$df.residual) refuse(NO_DF, "degrees of freedom")
  if (deviance(model) > 1e-7) return(plain(model, hypothesis.matrix, rhs, ...))
  departs(FAILS)
  unit <- sigma(model)
  for (part in c("coefficients", "residuals", "fitted.values")) model[[part]] <- model[[part]] / unit
  table <- plain(model, hypothesis.matrix, if (length(rhs)) rhs / unit, ...)
  table[c("RSS", "Sum of Sq")] <- table[c("RSS", "Sum of Sq")] * unit^2
  table
})
FAILS <- "an answer is given where car fails"

# A chi-squared test at a known dispersion needs no residual degrees of freedom.
amend("car", "linearHypothesis.glm", function(model, ...) {
  if (model$df.residual || is.nan(summary(model)$dispersion)) return(plain(model, ...))
  departs(FAILS)
  table <- plain(`[[<-`(model, "df.residual", 1), ...)
  table$Res.Df <- table$Res.Df - 1
  table
})

# Each term's sum of squares, from two submodels of the fit's own design.
marginal_table <- function(fit, type) {
  labels <- attr(fit$terms, "term.labels")
  holds <- attr(fit$terms, "factors") > 0
  tested <- c(if (type == 3 && attr(fit$terms, "intercept")) 0, seq_along(labels))
  gains <- vapply(tested, function(term) {
    above <- if (type == 2) setdiff(which(colSums(holds[holds[, term], , drop = FALSE]) == sum(holds[, term])), term)
    unlist(Map(`-`, submodel(fit, c(term, above)), submodel(fit, above))) * c(-1, 1)
  }, c(rank = 0, deviance = 0))
  df <- c(gains["rank", ], fit$df.residual)
  squares <- replace(c(gains["deviance", ], deviance(fit)), df == 0, NA)
  f <- c(head(squares / df, -1) / sigma(fit)^2, NA)
  table <- data.frame(squares, df, f, pf(f, df, fit$df.residual, lower.tail = FALSE), row.names = c(c("(Intercept)", labels)[tested + 1], "Residuals"))
  structure(
    table, names = c("Sum Sq", "Df", "F value", "Pr(>F)"), class = c("anova", "data.frame"),
    heading = c(sprintf("Anova Table (Type %s tests)\n", strrep("I", type)), paste("Response:", deparse1(formula(fit)[[2]])))
  )
}

# Each term's Wald statistic, as a sum of squares of the fit's last least-squares problem.
wald_table <- function(fit) {
  departs("a Wald test has a degree of freedom for each column")
  holds <- attr(fit$terms, "factors") > 0
  assign <- attr(model.matrix(fit), "assign")
  r <- qr.R(fit$qr)
  tests <- vapply(seq_len(ncol(holds)), function(term) {
    own <- assign == term
    others <- !assign %in% which(colSums(holds[holds[, term], , drop = FALSE]) == sum(holds[, term]))
    order <- c(which(others), which(own))
    effects <- qr.qty(qr(r[, order, drop = FALSE], tol = 0), r[, !others, drop = FALSE] %*% coef(fit)[!others])
    c(sum(own), sum(effects[sum(others) + seq_len(sum(own))]^2) / summary(fit)$dispersion)
  }, numeric(2))
  data.frame(
    Df = tests[1, ], Chisq = tests[2, ], `Pr(>Chisq)` = pchisq(tests[2, ], tests[1, ], lower.tail = FALSE),
    row.names = colnames(holds), check.names = FALSE
  )
}

# A larger model can't fit worse, except by rounding or by stopping early.
without_negatives <- function(table) {
  if (!any(table[["LR Chisq"]] < 0, na.rm = TRUE)) return(table)
  departs("a likelihood ratio statistic is never negative")
  table[["LR Chisq"]] <- pmax(table[["LR Chisq"]], 0)
  table
}

amend("car", "Anova", function(mod, type = 2, ...) {
  is_wald <- !inherits(mod, "glm") && type == 3 || identical(list(...)$test.statistic, "Wald")
  if (!mod$df.residual && is.na(summary(mod)$dispersion %||% NA)) refuse(NO_DF, "degrees of freedom")
  if (is_wald && anyNA(coef(mod))) refuse("Wald tests of an aliased fit are refused", "fit with aliased")
  if (!length(attr(mod$terms, "term.labels")) && !attr(mod$terms, "intercept")) refuse(NOTHING, "with a term to test")
  if (is_wald && inherits(mod, "glm") && type == 2 && length(labels(mod$terms))) return(wald_table(mod))
  if (inherits(mod, "glm")) return(without_negatives(plain(mod, type = type, ...)))
  departs("Anova compares submodels of the fit's own design")
  marginal_table(mod, type)
})

amend("leaps", "regsubsets.default", function(x, ...) {
  if (anyDuplicated(colnames(x))) refuse("two columns of one name are refused", "duplicate column name")
  plain(x, ...)
})

# R looks the coefficients up by name, so each gets one of its own for a while.
for (method in list(c("stats", "confint.lm"), c("lmtest", "coefci.default"))) {
  amend(method[1], method[2], function(fit, ...) {
    named <- names(coef(fit))
    if (!anyDuplicated(named) || !inherits(fit, "lm")) return(plain(fit, ...))
    departs("two coefficients of one name each have their interval")
    names(fit$coefficients) <- distinct <- make.unique(named)
    bounds <- plain(fit, ...)
    `rownames<-`(bounds, named[match(rownames(bounds), distinct)])
  })
}

amend("stats", "profile.glm", function(fitted, ...) plain(without_weightless(fitted), ...))

amend("pROC", "ci.auc", function(curve, ...) {
  if (inherits(curve, "roc") && min(lengths(curve[c("cases", "controls")])) < 2) refuse("the variance of one case or one control is refused", "two cases and two controls")
  plain(curve, ...)
})
