# Labels and printing.

shown <- function(value) {
  if (is.data.frame(value)) value[] <- lapply(value, shown)
  if (is.numeric(value) && !length(value) && is.null(attributes(value)) && !length(coef(fit))) {
    departs(EMPTY)
    names(value) <- character()
  }
  if (!is.double(value) || is.object(value) && !inherits(value, "logLik")) return(value)
  if (any(is.nan(value))) departs("NaN prints as NA does")
  value[is.nan(value)] <- NA
  if (!is.null(attr(value, "scaled:scale"))) departs("scale()'s attributes are not printed")
  structure(value, `scaled:center` = NULL, `scaled:scale` = NULL)
}

amend("stats", "print.summary.lm", function(x, ...) {
  is_noise <- x$residuals != 0 & abs(x$residuals) < 1e-11 * max(abs(x$residuals))
  if (x$df[2] %in% 1:5 && any(is_noise)) {
    departs("an exact zero is not rounding error")
    x$residuals[is_noise] <- 0
  }
  plain(x, ...)
})

# A row whose `subset` is NA comes through model.frame() as a row of NAs, named "NA".
amend("stats", "na.exclude.data.frame", function(object, ...) {
  chosen <- attempt(dynGet("subset", NULL))
  if (is.logical(chosen) && anyNA(chosen) && sum(is.na(chosen) | chosen) == nrow(object)) {
    departs("an excluded row keeps its label and its place")
    attr(object, "row.names") <- attr(dynGet("data"), "row.names")[is.na(chosen) | chosen]
  }
  plain(object, ...)
})
