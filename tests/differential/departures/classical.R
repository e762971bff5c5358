# The classical tests.
undefined <- "a test that R leaves undefined is refused"

amend("stats", "uniroot", function(f, ..., tol = .Machine$double.eps^0.25) {
  in_fisher <- any(vapply(sys.calls(), function(call) identical(call[[1]], quote(fisher.test)), NA))
  if (in_fisher) departs("an odds ratio and its limits are the roots themselves")
  plain(f, ..., tol = if (in_fisher) 1e-15 else tol)
})

amend("stats", "print.htest", function(x, ...) {
  is <- function(words) grepl(words, x$method)
  if (is.na(x$p.value) || (is("Bartlett|two variances") && x$statistic == Inf) || (is("two variances") && x$statistic == 0)) {
    if (is("McNemar")) refuse(undefined, "No pair changed|a count above 0")
    refuse(undefined, if (is("Chi-squared")) "count" else if (is("Friedman")) "lock" else "constant")
  }
  if (is("proportions|Smirnov|Spearman|Kendall") && x$statistic != 0 && abs(x$statistic) < 1e-11) {
    departs("a statistic that is only rounding error is 0")
    x$statistic[] <- 0
  }
  for (part in intersect(c("statistic", "estimate", "p.value"), names(x))) x[[part]][] <- shaken(c(x[[part]])) # for a rounding tie
  plain(x, ...)
})

# R's series stops a term early below 1.
kolmogorov <- function(q, n, lower.tail) {
  departs("Kolmogorov's series is summed in full")
  k <- 1:200
  upper <- if (q > 0) 2 * sum((-1)^(k - 1) * exp(-2 * k^2 * n * q^2)) else 1
  if (lower.tail) 1 - upper else upper
}
amend("stats", "pkolmogorov_two_asymp", function(q, n, lower.tail = TRUE) kolmogorov(q, n, lower.tail))
amend("stats", "psmirnov_asymp", function(q, sizes, alternative, lower.tail = TRUE, log.p = FALSE) {
  if (alternative != "two.sided") return(plain(q, sizes, alternative, lower.tail, log.p))
  kolmogorov(q, prod(sizes) / sum(sizes), lower.tail)
})

amend("stats", "oneway.test", function(formula, data, var.equal = FALSE) {
  frame <- droplevels(model.frame(formula, data))
  sizes <- table(frame[[2]])
  if (!var.equal || all(sizes > 1) || all(sizes == 1)) return(plain(formula, frame, var.equal = var.equal))
  departs("a group of one shares the pooled variance")
  found <- anova(lm(formula, frame))
  structure(class = "htest", list(
    statistic = c(F = found$F[1]), parameter = c("num df" = found$Df[1], "denom df" = found$Df[2]),
    p.value = found$Pr[1], method = "One-way analysis of means", data.name = paste(names(frame), collapse = " and ")
  ))
})

amend("stats", "cor.test.default", function(x, y, ...) {
  if (sum(complete.cases(x, y)) < 3) refuse("two pairs have no test of correlation", "too few")
  found <- plain(x, y, ...)
  if (names(found$statistic) == "T" && found$estimate > 0 && found$p.value < 1e-9) {
    departs("Kendall's upper tail keeps its digits")
    mirrored <- modifyList(list(x = x, y = -y, ...), list(alternative = sub("greater", "less", found$alternative)))
    found$p.value <- do.call(plain, mirrored)$p.value
  }
  modifyList(found, list(data.name = "x and y"))
})

amend("stats", "pairwise.t.test", function(x, g, ...) {
  kept <- complete.cases(x, g)
  if (nlevels(factor(g[kept])) < nlevels(factor(g))) departs("a group with no values is left out")
  x <- x[kept]
  g <- factor(g[kept])
  if (nlevels(g) < 2) refuse(undefined, "2 groups")
  if (all(x == ave(x, g)) && !isFALSE(list(...)$pool.sd)) refuse(undefined, "constant")
  plain(x, g, ...)
})

amend("car", "leveneTest.default", function(y, group, ...) {
  if (max(table(group[!is.na(y)])) < 3) refuse("two values are equally far from their centre", "too few")
  distances <- abs(y - c(tapply(y, group, median, na.rm = TRUE))[as.factor(group)])
  spreads <- tapply(distances, group, function(own) diff(range(own, na.rm = TRUE)))
  if (all(spreads <= 1e-14 * max(distances, na.rm = TRUE), na.rm = TRUE)) refuse(undefined, "constant")
  plain(y, group, ...)
})

# The limits are where R's own test changes its verdict, which it can only do at a Walsh average.
amend("stats", "wilcox.test.default", function(x, y = NULL, alternative = "two.sided", ...,
                                               paired = FALSE, conf.level = 0.95) {
  found <- plain(x, y, alternative, ..., paired = paired, conf.level = conf.level)
  if (!is.null(found$conf.int) && !grepl("exact", found$method)) {
    found$conf.int[abs(found$conf.int) < 1e-12] <- 0
    if (attr(found$conf.int, "conf.level") < conf.level) {
      departs("a Wilcoxon interval keeps its level, or is the widest")
      z <- if (paired) x - y else x
      z <- z[!is.na(z) & z != 0]
      walsh <- sort(unique(c(outer(z, z, "+") / 2)))
      between <- (walsh[-1] + walsh[-length(walsh)]) / 2
      p <- vapply(between, function(mu) plain(z, NULL, alternative, mu = mu, exact = FALSE)$p.value, 0)
      kept <- which(p > 1 - conf.level)
      limits <- if (length(kept)) walsh[range(kept) + 0:1] else range(walsh)
      found$conf.int[] <- ifelse(is.infinite(found$conf.int), found$conf.int, limits)
    }
  }
  found
})
