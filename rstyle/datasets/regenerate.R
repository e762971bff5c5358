# Rewrites values/ and arrays/ from R: Rscript rstyle/datasets/regenerate.R
# Needs jsonlite, and the packages in `sources`.

sources <- list(
  datasets = ls("package:datasets"),
  ISLR = c("Auto", "Carseats", "Hitters"),
  plm = c("EmplUK", "Grunfeld"),
  ivreg = "Kmenta",
  quantreg = "engel",
  AER = c("Affairs", "CigarettesSW", "Guns"),
  pscl = "bioChemists",
  nlme = c("Orthodont", "Ovary"),
  lme4 = c("cbpp", "Dyestuff", "Dyestuff2", "Pastes", "Penicillin", "sleepstudy"),
  carData = c("Duncan", "Prestige"),
  MASS = c("birthwt", "oats", "quine")
)

# R's table of counts, as one row a person.
titanic <- function() {
  counts <- as.data.frame(aperm(datasets::Titanic, c("Class", "Sex", "Age", "Survived")))
  people <- counts[rep(seq_len(nrow(counts)), counts$Freq), ]
  data.frame(
    survived = as.integer(people$Survived == "Yes"),
    age = factor(people$Age, c("Child", "Adult"), c("child", "adults")),
    sex = factor(people$Sex, c("Female", "Male"), c("women", "man")),
    class = factor(people$Class, labels = c("first", "second", "third", "crew"))
  )
}

# Fifteen digits where they give back the same double, else seventeen.
exact_numbers <- function(x) {
  as_array <- function(digits) {
    text <- ifelse(is.na(x), "null", sprintf("%.*g", digits, x))
    structure(paste0("[", paste(text, collapse = ","), "]"), class = "json")
  }
  inexact <- jsonlite::fromJSON(as_array(15L)) != x
  as_array(ifelse(inexact %in% TRUE, 17L, 15L))
}

stored_column <- function(x) {
  if (is.factor(x)) {
    return(list(type = class(x)[1], levels = levels(x), values = as.character(x)))
  }
  if (inherits(x, "Date")) return(list(type = "character", dates = TRUE, values = format(x)))
  x <- as.vector(x)
  list(type = typeof(x), values = if (is.double(x)) exact_numbers(x) else x)
}

# Some packages keep row numbers as text, which no number would match in pandas.
stored_rows <- function(frame) {
  numbers <- type.convert(rownames(frame), as.is = TRUE)
  if (identical(as.character(numbers), rownames(frame))) numbers else rownames(frame)
}

# Anything but a frame: its values in R's order, and the labels along each dimension.
stored_array <- function(x) {
  if (is.list(x)) return(list(parts = lapply(x, stored_array)))
  if (inherits(x, "dist")) x <- as.matrix(x)
  labels <- if (is.array(x)) dimnames(x) else if (!is.null(names(x))) list(names(x))
  Filter(Negate(is.null), list(
    shape = I(if (is.array(x)) dim(x) else length(x)),
    labels = unname(labels),
    titles = names(labels),
    times = if (is.ts(x)) exact_numbers(tsp(x)[-2]),
    is_table = if (is.table(x)) TRUE,
    cells = stored_column(x)
  ))
}

# Two folders keep titanic from Titanic, and CO2 from co2, where file names ignore case.
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
store <- function(name, x) {
  is_frame <- is.data.frame(x)
  stored <- if (is_frame) {
    list(rows = stored_rows(x), columns = lapply(x, stored_column))
  } else {
    stored_array(x)
  }
  path <- file.path(dirname(script), if (is_frame) "values" else "arrays", paste0(name, ".json"))
  jsonlite::write_json(
    stored, path, auto_unbox = TRUE, na = "null", null = "null", json_verbatim = TRUE
  )
}

# Some packages export their data, and others only offer it to data().
dataset <- function(package, name) {
  tryCatch(getExportedValue(package, name), error = function(error) {
    get(data(list = name, package = package, envir = environment()))
  })
}

for (package in names(sources)) {
  for (name in sources[[package]]) store(name, dataset(package, name))
}
store("titanic", titanic())
