# Rewrites the R files in this folder: run it here with Rscript make.R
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
