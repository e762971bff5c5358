# Rewrites the R files in this folder: run it here with Rscript make.R
options(keep.source = FALSE)
kinds <- data.frame(
  double = c(1.5, NA, 3), integer = 1:3, gappy = c(1L, NA, 3L), logical = c(TRUE, NA, FALSE),
  text = c("Öl", NA, "None"), factor = factor(c("lo", NA, "hi"), c("lo", "unused", "hi")),
  ordered = ordered(c("b", "a", "b"), c("b", "a")), date = as.Date(c("2024-02-29", NA, "1960-01-01")),
  time = as.POSIXct(c("2024-07-01 12:30:00", NA, "2024-01-01 00:00:00"), tz = "Europe/Paris"),
  row.names = c("a", "b", "c")
)
kinds$scaled <- scale(1:3)
kinds$block <- cbind(u = 1:3, v = 4:6)
kinds$asis <- I(c(2, 4, 6))
saveRDS(kinds, "kinds.rds")

tibble <- structure(warpbreaks, class = c("tbl_df", "tbl", "data.frame"))
saveRDS(tibble, "tibble.rds", version = 2, compress = "xz")
saveRDS(data.frame(a = 1, a = 2, check.names = FALSE), "repeated.rds")

some <- cars[c(5, 2), ]
named <- c(a = 1L, b = NA)
grid <- matrix(1:4, 2, dimnames = list(NULL, c("u", "v")))
nested <- list(words = c("x", "y"), truth = TRUE)
save(some, named, grid, nested, file = "workspace.RData")

# What changes an analysis. It needs the packages haven, bit64, data.table, hms and zoo.
y <- c(1, 2, 2, 4, 5, 5, 7, 9, 9, 12, 11, 15)
three <- function(contrasts, ...) `contrasts<-`(gl(3, 1, 12, c("lo", "mid", "hi")), ..., value = contrasts)
survey <- data.frame(y)
survey$named <- three("contr.sum")
survey$helmert <- three(contr.helmert(3))
survey$own <- three(cbind(trend = c(-1, 0, 1)), how.many = 1)
survey$based <- three(contr.treatment(c("lo", "mid", "hi"), base = 2))
survey$unknown <- three("contr.sdif")
survey$scale <- haven::labelled_spss(
  c(1:5, 99, 2, -1, 4, 5, 3, -8), c(never = 1, always = 5, refused = 99),
  na_values = 99, na_range = c(-Inf, -1), label = "How often"
)
survey$party <- haven::labelled_spss(
  rep(c(2, 1, 9), 4), c(right = 2, left = 1, refused = 9), na_values = 9
)
survey$tagged <- haven::labelled(
  rep(c(0, 1, haven::tagged_na("a")), 4), c(no = 0, yes = 1, skipped = haven::tagged_na("a"))
)
survey$sex <- haven::labelled_spss(rep(c("m", "f", "x"), 4), c(man = "m", woman = "f"), na_values = "x")
survey$stay <- as.difftime(24 * c(1, 3, 2, 5, 4, 7, 6, 8, 9, 12, 10, 11), units = "hours")
survey$wait <- as.difftime(1:12, units = "weeks")
survey$clock <- hms::hms(hours = 1:12)
survey$midpoint <- as.Date("2020-01-01") + (1:12)^2 / 2
survey$id <- bit64::as.integer64("100000000000000000") + c(rep(1:3, each = 4)[-12], NA)
saveRDS(survey, "survey.rds")

odd <- data.frame(
  counts = as.character(c(1L, NA, 100000L)), doubles = as.character(c(1e5, NA, 0.1 + 0.2)),
  nan = as.character(c(NaN, NA, -Inf)), sorted = sort(c(3, 1, 2)),
  far = as.Date(c("9999-12-31", "1066-10-14", NA))
)
odd$read <- strptime(c("2024-07-01 12:30:15", NA, "2024-12-31 23:00:00"), "%F %T", "Europe/Paris")
odd$later <- odd$read
odd$later$mon <- odd$later$mon + 1L
odd$inner <- data.frame(a = 1:3, b = c("x", "y", "z"))
odd$words <- matrix(letters[1:6], 3)
odd$cells <- list(1:2, NULL, "a")
saveRDS(odd, "odd.rds")

d <- cars
doubled <- compiler::cmpfun(function(x) 2 * x)
closure <- (function(unforced) function() unforced)(stop())
borrowed <- sapply
attached <- as.environment("package:stats")
fit <- glm(dist ~ speed, poisson, cars)
formula <- dist ~ speed
bytes <- as.raw(c(0, 255))
fast <- data.table::data.table(x = 1:2)
counts <- with(warpbreaks, table(wool, tension))
tally <- table(g = c("a", "b", "a"))
cube <- UCBAdmissions
yearly <- ts(c(5, 6, 7), start = 1999)
quarterly <- ts(cbind(u = 1:3, v = 4:6), start = c(2000, 4), frequency = 4)
irregular <- zoo::zoo(1:2, as.Date(c("2020-01-01", "2020-03-01")))
capitals <- c(fr = "Paris", it = "Rome")
partly <- list(a = 1, 2, a = 3, 4, f = sum)
twice <- data.frame(a = 1, a = 2, check.names = FALSE)
lap <- as.difftime(c(1.5, 2, 4), units = "mins")
everything <- c(
  "doubled", "closure", "borrowed", "attached", "fit", "formula", "bytes", "fast", "counts", "tally",
  "cube", "yearly", "quarterly", "irregular", "capitals", "partly", "twice", "lap", "d"
)
suppressWarnings(save(list = everything, file = "session.RData", compress = "xz"))
save(bytes, closure, d, file = "text.RData", ascii = TRUE)
many <- list2env(setNames(as.list(1:2000), paste0("x", 1:2000)))
save(list = names(many), envir = many, file = "many.RData", compress = "xz")
saveRDS(ftable(Titanic, row.vars = c("Class", "Sex")), "flat.rds")
saveRDS(tapply(mtcars$mpg, mtcars$cyl, range), "ranges.rds")

# Tables, with what R prints of them.
tables <- with(mtcars, list(
  one = table(cyl), two = table(cyl, am), three = table(cyl, am, vs), four = table(cyl, am, vs, gear),
  gapped = table(cyl = replace(cyl, 1:3, NA), am, useNA = "ifany"),
  weighted = as.table(tapply(wt, list(cyl = cyl, am = am), sum)),
  shares = prop.table(table(cyl, am)), large = table(cyl, am) * 3125
))
saveRDS(list(
  tables = tables,
  summaries = lapply(tables, function(x) capture.output(summary(x))),
  printouts = lapply(tables, function(x) capture.output(print(x))),
  array = unclass(tables$three), quartiles = summary(mtcars$mpg), described = summary(cars)
), "tables.rds")
