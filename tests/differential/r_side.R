# Answers one line of JSON with another, until its input ends. Doubles travel as their bytes.
# Models run in the global environment, as at a console, so this script keeps out of it.
# Its arguments are files of departures to apply; with none, this is plain R.
local({
  pack <- function(x) jsonlite::base64_enc(writeBin(as.double(x), raw()))
  pack_text <- function(x) jsonlite::base64_enc(charToRaw(enc2utf8(paste(sprintf("%s\037", x), collapse = ""))))
  unpack <- function(text) {
    bytes <- jsonlite::base64_dec(text)
    x <- readBin(bytes, "double", length(bytes) / 8)
    replace(x, is.na(x), NA)
  }

  read_column <- function(column) {
    x <- unpack(column$values)
    levels <- as.character(column$levels)
    switch(column$type,
      Date = as.Date(x),
      character = levels[x],
      factor = , ordered = factor(levels[x], levels, ordered = column$type == "ordered"),
      as.vector(x, column$type)
    )
  }

  read_frame <- function(frame) {
    made <- list2DF(lapply(frame$columns, read_column))
    if (!is.null(frame$rows)) rownames(made) <- unlist(frame$rows)
    made
  }

  write_column <- function(x) {
    type <- if (is.object(x) && !is.ts(x)) class(x)[1] else typeof(x)
    if (is.character(x)) x <- factor(x)
    list(type = type, values = pack(x), levels = I(as.character(levels(x))))
  }

  write_frame <- function(frame) {
    usable <- function(x) is.null(dim(x)) && !inherits(x, "AsIs")
    rows <- if (.row_names_info(frame) > 0) I(rownames(frame))
    list(columns = lapply(Filter(usable, as.list(frame)), write_column), rows = rows)
  }

  datasets <- function() {
    found <- c(as.list(as.environment("package:datasets")), as.list(asNamespace("MASS")$.__NAMESPACE__.$lazydata))
    frames <- Filter(is.data.frame, found)
    lapply(frames[sort(names(frames), method = "radix")], write_frame)
  }

  # A model frame as pandas can hold it: a matrix is several columns, and I() leaves no mark.
  flat <- function(frame) {
    columns <- lapply(frame, function(x) {
      if (!is.matrix(x)) return(structure(x, class = setdiff(oldClass(x), "AsIs")))
      if (ncol(x) == 1) return(c(x))
      named <- if (is.null(colnames(x))) character(ncol(x)) else colnames(x)
      matrix(as.double(x), nrow(x), dimnames = list(NULL, ifelse(nzchar(named), named, seq_along(named))))
    })
    do.call(data.frame, c(columns, list(row.names = rownames(frame), check.names = FALSE)))
  }

  describe <- function(value) {
    if (is.data.frame(value)) value <- as.matrix(value, rownames.force = TRUE)
    if (is.list(value)) value <- unlist(value, use.names = FALSE)
    if (is.character(value)) return(c(text = pack_text(value)))
    labels <- if (is.matrix(value)) dimnames(value) else list(names(value))
    c(
      numbers = pack(value), width = NCOL(value), slack = pack(attr(value, "slack")),
      rows = pack_text(labels[[1]]), columns = pack_text(labels[2][[1]])
    )
  }

  # Replaces a package's function for every caller. The replacement knows the original as `plain`.
  amend <- function(package, names, replacement) {
    for (name in names) {
      home <- asNamespace(package)
      environment(replacement) <- list2env(list(plain = home[[name]]), parent = tools)
      imports <- lapply(setdiff(loadedNamespaces(), "base"), function(each) parent.env(asNamespace(each)))
      methods <- lapply(loadedNamespaces(), function(each) asNamespace(each)$.__S3MethodsTable__.)
      original <- home[[name]]
      for (place in c(home, imports, methods, lapply(search(), as.environment))) {
        if (!identical(get0(name, place, inherits = FALSE), original)) next
        unlockBinding(name, place)
        assign(name, replacement, place)
      }
    }
  }
  tools <- environment()
  departed <- character()
  departs <- function(name) departed <<- union(departed, name)
  refuse <- function(name, words) {
    departs(name)
    stop(errorCondition(words, class = "due"))
  }
  shown <- identity

  answer <- function(step) {
    setTimeLimit(cpu = 20)
    on.exit(setTimeLimit())
    run <- function() shown(eval(parse(text = step$code, keep.source = FALSE), globalenv()))
    described <- tryCatch(
      suppressMessages(suppressWarnings(describe(if (step$prints) capture.output(print(run())) else run()))),
      error = function(error) c(refusal = pack_text(conditionMessage(error)), due = if (inherits(error, "due")) "yes")
    )
    c(described, departures = pack_text(departed))
  }

  # jsonlite would take longer over these small objects than the models take.
  as_json <- function(answers) {
    object <- function(fields) paste(sprintf('"%s":"%s"', names(fields), fields), collapse = ",")
    objects <- paste0("{", vapply(answers, object, ""), "}", collapse = ",")
    paste0("[", gsub("\n", "", objects, fixed = TRUE), "]")
  }

  # To see how far rounding can move an answer, a trial may have the solvers' inputs shaken.
  nudge <- 0
  noise <- function(count) { # from a stream of its own, so that the folds of a question stay the same
    questions <- globalenv()$.Random.seed
    on.exit(assign(".Random.seed", questions, globalenv()))
    set.seed(draws <<- draws + 1)
    runif(count)
  }
  draws <- 0
  shaken <- function(x) {
    if (!nudge) return(x)
    x + nudge * (2 * noise(length(x)) - 1) * (x != 0) * rep(colMeans(abs(as.matrix(x))), each = NROW(x))
  }
  blurred <- function(x) if (nudge) x + nudge * (2 * noise(length(x)) - 1) * mean(abs(x)) else x # zeros too
  last_bit <- function(count) if (nudge) (noise(count) + noise(1)) * .Machine$double.eps else numeric(count)

  # A fit's estimable columns and its response, for the fitters that take a matrix.
  columns <- function(fit) {
    x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
    stopifnot(ncol(x) > 2, nrow(x) > ncol(x) + 8, colnames(x)[1] == "(Intercept)")
    shaken(x[, 2:min(ncol(x), 13)])
  }
  response <- function(fit) {
    y <- as.numeric(fit$model[[1]])
    if (inherits(fit, "glm")) y else shaken(y)
  }
  score <- function(fit) signif(unname(fit$fitted.values), 3)
  numbers <- function(tidied) {
    kept <- as.data.frame(Filter(function(x) is.numeric(x) || all(is.na(x)), tidied))
    named <- list(NULL, gsub("(?<=.)[.]", "_", names(kept), perl = TRUE))
    matrix(as.double(unlist(kept)), nrow(kept), ncol(kept), dimnames = named)
  }
  cv.glm <- function(data, fit, K) { # an lm holds no y, and would give NaN
    if (is.null(fit[["y"]])) fit$y <- response(fit)
    boot::cv.glm(data, fit, K = K)
  }
  roc <- function(...) pROC::roc(..., direction = "<")
  give_or_take <- function(x, slack) structure(x, slack = slack)
  optimum <- function(own, ...) own
  check_separation <- function(...) NULL
  tested <- function(comparison) unname(as.matrix(comparison$table))
  resampled.losses <- function(fit, resampled, method) {
    force(resampled)
    set.seed(1)
    n <- length(fit$y)
    losses <- apply(resampled$B, 1, function(beta) {
      repeat {
        counts <- if (method == "xy") tabulate(sample(n, n, TRUE), n) else rexp(n)
        if (qr(fit$x * counts)$rank == ncol(fit$x)) break
      }
      r <- fit$y - fit$x %*% beta
      sum(counts * r * (fit$tau - (r < 0)))
    })
    unname(c(losses, coef(resampled)[, 2] / apply(resampled$B, 2, sd)))
  }

  # The first step fits the model, and the others are asked only if it succeeds.
  proposed <- NULL # rstyle's coefficients
  trial <- function(job) {
    before <- options()
    on.exit({
      options(before)
      if ("package:fixest" %in% search()) detach("package:fixest")
      rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    })
    list2env(lapply(job$frames, read_frame), globalenv())
    nudge <<- job$nudge
    proposed <<- unpack(job$proposed)
    departed <<- character()
    draws <<- job$seed * 1e6
    set.seed(0)
    first <- answer(job$steps[[1]])
    in_fitting <- departed
    later <- function(step) {
      departed <<- in_fitting
      answer(step)
    }
    as_json(c(list(first), if (is.na(first["refusal"])) lapply(job$steps[-1], later)))
  }

  if (!l10n_info()$`UTF-8`) stop("run in a UTF-8 locale")
  icuSetCollate(locale = "root")
  options(width = 80, useFancyQuotes = TRUE, show.signif.stars = TRUE, scipen = 0)
  library(splines)
  invisible(compiler::enableJIT(0))
  borrowed <- attach(NULL, name = "borrowed")
  list2env(mget(c("flat", "columns", "response", "score", "numbers", "cv.glm", "roc", "give_or_take", "optimum", "check_separation", "tested", "resampled.losses")), borrowed)
  twins <- list(
    nnet = "multinom", MASS = c("glm.nb", "lm.ridge", "polr", "rlm", "psi.hampel", "psi.bisquare"),
    pscl = c("zeroinfl", "hurdle"), AER = "tobit", quantreg = "rq",
    pls = c("pcr", "plsr", "RMSEP", "MSEP", "R2", "explvar", "scores"),
    leaps = "regsubsets", glmnet = c("glmnet", "cv.glmnet"),
    sandwich = c("vcovHC", "vcovCL", "sandwich", "bread", "NeweyWest", "vcovHAC", "kernHAC", "vcovPL", "vcovPC"),
    lmtest = c("bptest", "coeftest", "coefci"),
    car = c("vif", "linearHypothesis", "deltaMethod", "Anova"), pROC = c("auc", "ci.auc"),
    marginaleffects = c("avg_slopes", "avg_comparisons", "avg_predictions"),
    emmeans = c("emmeans", "contrast"),
    ivreg = "ivreg", plm = c("plm", "lead", "fixef", "phtest", "pFtest"),
    broom = c("tidy", "glance", "augment")
  )
  for (package in names(twins)) {
    for (name in twins[[package]]) borrowed[[name]] <- suppressMessages(getExportedValue(package, name))
  }
  for (package in c("nlme", "lmerTest", "fixest")) suppressMessages(loadNamespace(package)) # so that no model depends on those before it
  for (file in commandArgs(trailingOnly = TRUE)) sys.source(file, tools, keep.source = FALSE)
  cat("ready\n")
  flush(stdout())
  sink(file(nullfile(), "w"), type = "message") # some grumble from C
  input <- file("stdin", "r", encoding = "UTF-8")
  while (length(line <- readLines(input, 1))) {
    request <- jsonlite::parse_json(line)
    sink(nullfile()) # some packages print their warnings
    reply <- if (identical(request, "datasets")) {
      jsonlite::toJSON(datasets(), auto_unbox = TRUE, null = "null", na = "string")
    } else {
      paste0("[", paste(vapply(request, trial, ""), collapse = ","), "]")
    }
    sink()
    cat(reply, "\n", sep = "")
    flush(stdout())
  }
})
