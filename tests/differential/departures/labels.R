# Labels and printing.

shown <- function(value) {
  if (is.data.frame(value)) value[] <- lapply(value, shown)
  if (is.numeric(value) && !length(value) && is.null(attributes(value)) && !length(coef(fit))) {
    departs(EMPTY)
    names(value) <- character()
  }
  if (!is.double(value) || is.object(value)) return(value)
  if (any(is.nan(value))) departs("NaN prints as NA does")
  value[is.nan(value)] <- NA
  if (!is.null(attr(value, "scaled:scale"))) departs("scale()'s attributes are not printed")
  structure(value, `scaled:center` = NULL, `scaled:scale` = NULL)
}
