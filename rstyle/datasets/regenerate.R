# Rewrites values/*.json from R: Rscript rstyle/datasets/regenerate.R
# Needs the packages jsonlite, ISLR, carData and MASS.

sources <- list(
  datasets = c(
    "airquality", "anscombe", "cars", "esoph", "faithful", "infert", "iris", "longley", "mtcars",
    "PlantGrowth", "swiss", "ToothGrowth", "trees", "warpbreaks", "women"
  ),
  ISLR = c("Auto", "Carseats", "Hitters"),
  carData = c("Duncan", "Prestige"),
  MASS = c("birthwt", "quine")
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
  list(type = typeof(x), values = if (is.double(x)) exact_numbers(x) else x)
}

# Some packages keep row numbers as text, which no number would match in pandas.
stored_rows <- function(frame) type.convert(attr(frame, "row.names"), as.is = TRUE)

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
store <- function(name, frame) {
  stored <- list(rows = stored_rows(frame), columns = lapply(frame, stored_column))
  path <- file.path(dirname(script), "values", paste0(name, ".json"))
  jsonlite::write_json(stored, path, auto_unbox = TRUE, na = "null", json_verbatim = TRUE)
}

for (package in names(sources)) {
  for (name in sources[[package]]) store(name, getExportedValue(package, name))
}
store("titanic", titanic())
