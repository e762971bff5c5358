# Writes this folder's made-up data: run it from here.
plots <- data.frame(
  yield = c(1.5, NA, 3),
  dose = factor(c("high", "low", "high"), c("low", "high", "none")),
  row.names = c("north", "south", "east")
)
save(plots, file = "plots.rda", compress = "xz", version = 2)
wave.one <- data.frame(y = 1:2)
wave.two <- data.frame(y = 3:4)
save(wave.one, wave.two, file = "several.rda", compress = "bzip2")
