# R's half of record.py: reads job.json, runs its cases, and writes answers.json.
# Cases run in the global environment, as at a console, so this script keeps out of it.
local({
  read_frame <- function(path) {
    stored <- jsonlite::fromJSON(path)
    columns <- lapply(stored$columns, function(column) {
      if (is.null(column$levels)) return(as.vector(column$values, column$type))
      factor(column$values, column$levels, ordered = column$type == "ordered")
    })
    frame <- data.frame(columns, check.names = FALSE)
    if (!identical(stored$rows, seq_len(nrow(frame)))) rownames(frame) <- stored$rows
    frame
  }

  # A package loads when a case first uses one of its names, and masks none of R's own.
  offer <- function(packages) {
    offered <- attach(NULL, pos = length(search()), name = "offered")
    for (folder in find.package(rev(packages), quiet = TRUE)) {
      package <- basename(folder)
      for (name in parseNamespaceFile(package, dirname(folder))$exports) {
        do.call(delayedAssign, list(name, call("getExportedValue", package, name), offered, offered))
      }
    }
  }

  describe <- function(value) {
    if (is.data.frame(value) || isS4(value)) value <- as.matrix(value)
    if (is.list(value)) value <- unlist(value)
    if (!length(value)) stop("the value is empty")
    if (is.matrix(value) && ncol(value) == 1) value <- setNames(c(value), rownames(value))
    answer <- list(rows = names(value))
    if (is.matrix(value)) {
      answer <- list(rows = rownames(value), columns = colnames(value), shape = dim(value))
      value <- t(value)
    }
    if (is.character(value) || is.factor(value)) {
      answer$values <- ifelse(is.na(c(value)), "NA", as.character(value))
    } else {
      answer$numbers <- sub("NA", "NaN", sprintf("%.17g", as.double(value)))
    }
    Filter(length, answer)
  }

  run <- function(case) {
    if (is.null(case$code)) return(list())
    before <- options()
    on.exit({
      options(before)
      rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    })
    set.seed(0, kind = "default", normal.kind = "default", sample.kind = "default")
    printed <- capture.output({
      last <- withVisible(eval(parse(text = case$code, keep.source = FALSE), globalenv()))
      if (last$visible && case$prints) print(last$value)
    })
    if (case$prints) list(prints = printed) else describe(last$value)
  }

  if (!l10n_info()$`UTF-8`) stop("record in a UTF-8 locale")
  icuSetCollate(locale = "root")
  options(width = 80, useFancyQuotes = TRUE)
  pdf(NULL)
  job <- jsonlite::read_json("job.json")
  frames <- lapply(job$frames, read_frame)
  frames$hitters <- structure(na.omit(frames$Hitters), na.action = NULL)
  attach(frames, warn.conflicts = FALSE)
  offer(c("splines", "MASS", "nnet", "boot", "leaps", "glmnet", "sandwich", "lmtest", "car", "pROC", "broom", "emmeans", "multcomp", "nlme", "lmerTest", "lme4", "quantreg", "pscl", "pls", "ivreg", "AER", "plm", "fixest"))
  # AER has an older ivreg, whose methods must not replace the package's own.
  setHook(packageEvent("AER", "onLoad"), function(...) {
    if (!isNamespaceLoaded("ivreg")) return()
    unloadNamespace("ivreg")
    loadNamespace("ivreg")
  })
  answers <- lapply(job$cases, function(case) {
    tryCatch(
      suppressMessages(suppressWarnings(run(case))),
      error = function(error) list(error = jsonlite::unbox(conditionMessage(error)))
    )
  })
  jsonlite::write_json(answers, "answers.json", na = "string")
})
