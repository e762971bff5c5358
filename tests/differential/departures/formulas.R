# Formulas and their variables.

rewritten <- function(expression, change) {
  if (is.call(expression)) {
    for (i in seq_along(expression)[-1]) {
      if (!identical(expression[[i]], quote(expr = )) && !is.null(expression[[i]])) expression[[i]] <- rewritten(expression[[i]], change)
    }
  }
  change(expression)
}

# R compares and reparses constants carelessly, and names carefully. So a constant goes by a name.
DISGUISE <- "constant.."
disguised <- function(formula, applies, departure) {
  rewritten(formula, function(part) {
    if (!is.atomic(part) || !applies(part)) return(part)
    departs(departure)
    as.name(paste0(DISGUISE, deparse(part)))
  })
}
revealed <- function(formula) {
  rewritten(formula, function(part) {
    if (is.name(part) && startsWith(as.character(part), DISGUISE)) str2lang(sub(DISGUISE, "", part, fixed = TRUE)) else part
  })
}

amend("stats", "terms.formula", function(x, ...) {
  if (!any(grepl("\\bNA", deparse(x)))) return(plain(x, ...))
  made <- revealed(plain(disguised(x, is.na, "a variable that holds NA is still one"), ...))
  bare <- function(labels) gsub(paste0(DISGUISE, "NA(_real_)?"), "NA", labels)
  attr(made, "variables") <- revealed(attr(made, "variables"))
  attr(made, "term.labels") <- bare(attr(made, "term.labels"))
  if (length(attr(made, "factors"))) dimnames(attr(made, "factors")) <- lapply(dimnames(attr(made, "factors")), bare)
  made
})

amend("stats", "update.formula", function(old, new, ...) {
  AS_WRITTEN <- "update() keeps each term as it was written"
  is_comparison <- function(part) is.call(part) && identical(part[[1]], quote(`<=`))
  hidden <- function(formula) {
    rewritten(disguised(as.formula(formula), is.integer, AS_WRITTEN), function(part) {
      if (!is.call(part) || !identical(part[[1]], quote(`(`)) || !is_comparison(part[[2]])) return(part)
      departs(AS_WRITTEN)
      call("parenthesised", part[[2]])
    })
  }
  # step() names a term by its label, which has lost the L and the parentheses.
  if (is.character(new)) {
    old <- terms(formula(old))
    written <- vapply(as.list(attr(old, "variables"))[-1], deparse1, "", backtick = TRUE)
    labels <- rownames(attr(old, "factors"))
    for (i in which(written != labels)) new <- gsub(labels[i], written[i], new, fixed = TRUE)
    new <- gsub("([^-+:~]+ <= [^:]+)", "(\\1)", new)
  }
  rewritten(revealed(plain(hidden(formula(old)), hidden(new), ...)), function(part) {
    if (is.call(part) && identical(part[[1]], quote(parenthesised))) call("(", part[[2]]) else part
  })
})

amend("stats", "ave", function(x, ...) {
  if (all(complete.cases(...))) return(plain(x, ...))
  departs("ave() is missing where the group is")
  replace(plain(x, ...), !complete.cases(...), NA)
})

amend("splines", c("bs", "ns"), function(...) {
  basis <- plain(...)
  boundary <- attr(basis, "Boundary.knots")
  knots <- attr(basis, "knots")
  all_tie <- length(knots) && all(knots %in% boundary) && !"knots" %in% ...names()
  if (any(knots < boundary[1] | knots > boundary[2]) || all_tie || inherits(basis, "ns") && boundary[2] %in% knots) {
    refuse("knots beyond the boundary are refused", "knots( tie|.*must lie|, or values)")
  }
  basis
})

# Each degree is orthogonalised against all before it, twice.
amend("stats", "contr.poly", function(n, ...) {
  made <- plain(n, ...)
  count <- nrow(made)
  if (count > 22) {
    departs("contr.poly stays accurate past 22 levels")
    basis <- matrix(1 / sqrt(count), count)
    for (degree in seq_len(count - 1)) {
      column <- basis[, degree] * (seq_len(count) - (count + 1) / 2)
      for (pass in 1:2) column <- column - basis %*% crossprod(basis, column)
      basis <- cbind(basis, column / sqrt(sum(column^2)))
    }
    made[] <- basis[, -1]
  }
  if (any(made != 0 & abs(made) < 1e-14) && count %% 2) {
    departs("an exact zero is not rounding error")
    made[(count + 1) / 2, seq(1, count - 1, 2)] <- 0
  }
  made
})

# The variables that no term, offset or response uses.
removed_variables <- function(terms) {
  count <- length(attr(terms, "variables")) - 1
  used <- if (length(attr(terms, "factors"))) which(rowSums(attr(terms, "factors")) > 0)
  setdiff(seq_len(count), c(used, attr(terms, "offset"), attr(terms, "response")))
}
REMOVED <- "a removed variable is not needed"

amend("stats", ".getXlevels", function(Terms, m) {
  levels <- plain(Terms, m)
  idle <- names(levels) %in% names(m)[removed_variables(Terms)]
  if (any(idle)) departs(REMOVED)
  levels[!idle]
})

amend("stats", "model.matrix.default", function(object, data = environment(object), ...) {
  if (is.null(attr(data, "terms"))) object <- terms(data <- model.frame(object, data))
  for (i in removed_variables(attr(data, "terms"))) {
    if (is.numeric(data[[i]]) || nlevels(as.factor(data[[i]])) > 1) next
    departs(REMOVED)
    data[[i]] <- gl(2, 1, nrow(data))
  }
  for (text in Filter(is.character, data)) {
    numbers <- !is.na(as.numeric(unique(text)))
    if (sum(numbers) > 20 && mean(numbers) > 0.9) refuse("numbers held as text are refused", "it holds numbers")
  }
  plain(object, data, ...)
})

# Only formulas find this `*`, since they are evaluated from the global environment.
assign("*", envir = attach(NULL, name = "products"), function(e1, e2) {
  if (!is.integer(e1) || !is.integer(e2) || !any(abs(base::`*`(e1 + 0, e2)) > .Machine$integer.max, na.rm = TRUE)) return(base::`*`(e1, e2))
  departs("a product of integers does not overflow")
  base::`*`(e1 + 0, e2)
})

# The exact remainder, by long division in binary. R's loses the digits that the quotient takes.
assign("%%", envir = as.environment("products"), function(e1, e2) {
  found <- base::`%%`(e1, e2)
  long <- if (is.double(found) && !is.object(found)) which(is.finite(found) & abs(e1 / e2) > 1e9)
  if (!length(long)) return(found)
  departs("a remainder is exact")
  x <- rep_len(e1, length(found))[long]
  y <- rep_len(e2, length(found))[long]
  left <- abs(x)
  for (power in ceiling(log2(max(abs(x / y)))):0) left <- left - (left >= abs(y) * 2^power) * abs(y) * 2^power
  replace(found, long, sign(y) * ifelse(sign(x) == sign(y) | left == 0, left, abs(y) - left))
})
