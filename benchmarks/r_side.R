# R's half of r_side.py: rebuilds the data, times the code, and writes the time and the answer.
local({
  job <- jsonlite::read_json("r-job.json")
  stream <- file("r-data.bin", "rb")

  rebuild <- function(layout) {
    if (!is.null(layout$scalar)) return(layout$scalar)
    if (!is.null(layout$columns)) {
      columns <- lapply(layout$columns, rebuild)
      return(data.frame(columns, row.names = unlist(layout$rows), check.names = FALSE))
    }
    if (!is.null(layout$codes)) {
      levels <- unlist(layout$levels)
      text <- levels[rebuild(layout$codes)]
      return(if (layout$text) text else factor(text, levels, ordered = layout$ordered))
    }
    shape <- unlist(layout$shape)
    values <- as.vector(readBin(stream, "double", prod(shape)), layout$mode)
    if (length(shape) > 1) array(values, shape) else values
  }

  list2env(lapply(job$data, rebuild), globalenv())
  close(stream)
  suppressMessages(eval(parse(text = job$setup), globalenv()))
  run <- eval(parse(text = paste("function() {", job$code, "\n}")), globalenv())

  # Sys.time() counts microseconds, where system.time() counts milliseconds.
  now <- function() as.double(Sys.time())
  enough <- matrix(unlist(job$enough), nrow = 2)
  answer <- run()
  best <- Inf
  runs <- spent <- 0
  while (!any(runs >= enough[1, ] & spent >= enough[2, ])) {
    start <- now()
    calls <- 0
    repeat {
      run()
      calls <- calls + 1
      elapsed <- now() - start
      if (elapsed >= job$batch) break
    }
    best <- min(best, elapsed / calls)
    spent <- spent + elapsed
    runs <- runs + 1
  }
  writeBin(c(best, as.double(unlist(answer))), "r-result.bin")
})
