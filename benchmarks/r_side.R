# R's half of r_side.py. For each line of input it does the job in r-job.json, and says how it went.
local({
  rebuild <- function(layout, stream) {
    if (!is.null(layout$scalar)) return(layout$scalar)
    if (!is.null(layout$columns)) {
      columns <- lapply(layout$columns, rebuild, stream)
      return(data.frame(columns, row.names = unlist(layout$rows), check.names = FALSE))
    }
    if (!is.null(layout$codes)) {
      levels <- unlist(layout$levels)
      text <- levels[rebuild(layout$codes, stream)]
      return(if (layout$text) text else factor(text, levels, ordered = layout$ordered))
    }
    shape <- unlist(layout$shape)
    values <- as.vector(readBin(stream, "double", prod(shape)), layout$mode)
    if (length(shape) > 1) array(values, shape) else values
  }

  # What a job prints goes nowhere, so that the output carries only these messages.
  nowhere <- file(nullfile(), "w")
  sink(nowhere)
  tell <- function(...) {
    sink()
    writeLines(gsub("\n", " ", paste(...)))
    flush(stdout())
    sink(nowhere)
  }

  # Sys.time() counts microseconds, where system.time() counts milliseconds.
  now <- function() as.double(Sys.time())

  do <- function(job) {
    stream <- file("r-data.bin", "rb")
    list2env(lapply(job$data, rebuild, stream), globalenv())
    close(stream)
    suppressPackageStartupMessages(eval(parse(text = job$setup), globalenv()))
    run <- eval(parse(text = paste("function() {", job$code, "\n}")), globalenv())
    start <- now()
    setTimeLimit(elapsed = job$limit)
    answer <- tryCatch(run(), error = identity, interrupt = identity, finally = setTimeLimit())
    best <- spent <- now() - start
    if (inherits(answer, c("error", "interrupt"))) {
      return(if (spent >= job$limit) tell("late") else stop(answer))
    }
    runs <- 1
    enough <- matrix(unlist(job$enough), nrow = 2)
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
    writeBin(c(best, as.double(unlist(answer, use.names = FALSE))), "r-result.bin")
    tell("done")
  }

  # Under Rcpp the time limit is an error that no handler sees, which would end the process.
  options(warn = -1, error = expression(NULL))
  input <- file("stdin", "r")
  while (length(readLines(input, 1))) {
    tryCatch(
      suppressMessages(do(jsonlite::read_json("r-job.json"))),
      packageNotFoundError = function(error) tell("missing", error$package),
      error = function(error) tell("failed", conditionMessage(error))
    )
  }
})
