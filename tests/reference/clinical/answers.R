# Writes the simulated inputs and R's answers. Run in this folder: Rscript answers.R
# Give the path of mgus2.tsv.gz as an argument to answer for that cohort too.
suppressMessages({
  library(survival); library(cmprsk); library(maxstat); library(brglm2)
  library(limma); library(metafor)
})
set.seed(2027)
answers <- list()
tight <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 50)

n <- 160
d <- data.frame(
  age = round(rnorm(n, 55, 12)), marker = round(rlnorm(n), 2) + 0.01,
  arm = sample(c("A", "B"), n, TRUE), histology = sample(c("x", "y", "z"), n, TRUE),
  region = sample(c("north", "south"), n, TRUE), family = rep(1:80, 2)
)
risk <- exp((d$age - 55) / 25 + 0.6 * (d$arm == "B") + rnorm(80, 0, 0.5)[d$family])
ends <- cbind(runif(n, 5, 70), rexp(n, risk / 40), rexp(n, 1 / 70))
d$time <- ceiling(apply(ends, 1, min))
d$cause <- apply(ends, 1, which.min) - 1
d$event <- as.integer(d$cause > 0)
d$entry <- floor(runif(n) * d$time * 0.6)
d$graft <- ifelse(runif(n) < 0.6, ceiling(rexp(n, 1 / 10)), NA)
d$responded <- rbinom(n, 1, plogis((d$age - 70) / 15))
write.csv(d, "patients.csv", row.names = FALSE, quote = FALSE, na = "")

cox <- function(formula, data = d, ties = "efron") {
  fit <- do.call(coxph, list(formula, data, ties = ties, control = tight, x = TRUE))
  out <- list(
    estimate = unname(coef(fit)), se = sqrt(diag(unname(vcov(fit)))),
    loglik = fit$loglik[2], p = unname(summary(fit)$coefficients[, "Pr(>|z|)"])
  )
  if (is.null(fit$naive.var)) {
    out$zph <- unname(cox.zph(fit)$table[, "p"])
    out$schoenfeld <- unname(colMeans(abs(as.matrix(cox.zph(fit, terms = FALSE)$y))))
  }
  c(out, list(concordance = unname(fit$concordance["concordance"])))
}
split <- tmerge(cbind(d, id = 1:n), cbind(d, id = 1:n), id = id, died = event(time, event),
                grafted = tdc(graft))
late <- transform(subset(d, time > 6), grafted = as.integer(!is.na(graft) & graft <= 6))
answers$cox <- list(
  plain = cox(Surv(time, event) ~ age + arm + histology),
  breslow = cox(Surv(time, event) ~ age + log2(marker), ties = "breslow"),
  interaction = cox(Surv(time, event) ~ age * arm + histology * arm),
  nested = cox(Surv(time, event) ~ arm + arm:age),
  strata = cox(Surv(time, event) ~ age + arm + strata(region, histology)),
  entry = cox(Surv(entry, time, event) ~ age + histology + strata(region)),
  cluster = cox(Surv(entry, time, event) ~ age + arm + cluster(family)),
  onset = cox(Surv(tstart, tstop, died) ~ age + grafted, split),
  landmark = cox(Surv(time, event) ~ age + grafted, late)
)
answers$terms <- drop1(coxph(Surv(time, event) ~ age + arm + histology, d), test = "Chisq")$LRT[-1]
scan <- coxph(Surv(time, event) ~ marker * arm + age, d, control = tight)
several <- anova(coxph(Surv(time, event) ~ marker * histology, d, control = tight))
answers$scan <- list(estimate = unname(coef(scan)[4]), se = sqrt(vcov(scan)[4, 4]),
                     several = several$Chisq[4])

curves <- survfit(Surv(time, event) ~ histology, d, conf.type = "log-log")
at <- summary(curves, times = c(5, 12.5, 30))
table <- summary(curves, rmean = 40)$table
answers$curves <- list(
  at = cbind(at$n.risk, at$surv, at$std.err, at$lower, at$upper),
  medians = unname(table[, c("median", "0.95LCL", "0.95UCL")]),
  log_medians = unname(summary(survfit(Surv(time, event) ~ histology, d))$table[, 7:9]),
  rmst = unname(table[, c("rmean", "se(rmean)")]),
  follow_up = unname(summary(survfit(Surv(time, 1 - event) ~ histology, d))$table[, "median"])
)
tiny <- replicate(60, simplify = FALSE, {
  size <- sample(2:10, 1)
  time <- sample(1:9, size, TRUE); event <- rbinom(size, 1, 0.8)
  found <- summary(survfit(Surv(time, event) ~ 1, conf.type = "log-log"))$table
  list(time = time, event = event, median = unname(found[7:9]))
})
answers$medians <- tiny
cut <- maxstat.test(Surv(time + (1:n) / 1000, event) ~ age, d, smethod = "LogRank")
answers$cutpoint <- list(value = unname(cut$estimate), statistic = unname(cut$statistic))

competing <- function(time, cause, group, strata, x, times) {
  plain <- cuminc(time, cause, group)
  fits <- lapply(1:2, function(code) crr(time, cause, x, failcode = code, gtol = 1e-12, maxiter = 50))
  list(
    tests = unname(plain$Tests[, 1:2]),
    stratified = unname(cuminc(time, cause, group, strata)$Tests[, 1:2]),
    estimate = unname(timepoints(plain, times)$est), variance = unname(timepoints(plain, times)$var),
    coefficients = lapply(fits, function(fit) cbind(unname(fit$coef), sqrt(diag(fit$var))))
  )
}
answers$competing <- with(d, competing(time, cause, histology, region, cbind(age, arm == "B"), c(5, 12.5, 30)))
if (length(commandArgs(TRUE))) {
  m <- read.delim(commandArgs(TRUE)[1])
  cause <- match(m$first_event, sort(setdiff(m$first_event, "censored")), nomatch = 0)
  answers$mgus <- with(m, competing(months, cause, sex, age > 70, cbind(age, sex == "M"), c(60, 120, 240)))
}

few <- d[1:40, ]
answers$logistic <- lapply(
  list(responded ~ marker + age + region, responded ~ I(marker > 3) + age, responded ~ marker * arm),
  function(formula) {
    fit <- glm(formula, binomial, few, method = "brglmFit", epsilon = 1e-9, maxit = 2000,
               slowit = 0.3, start = rep(0, ncol(model.matrix(formula, few))))
    unname(summary(fit)$coefficients[, 1:2])
  }
)

patient <- rep(1:14, c(3, 2, 1, 4, 2, 3, 2, 1, 3, 2, 3, 2, 4, 2))
samples <- data.frame(patient, group = c("a", "b")[1 + patient %% 2],
                      dose = round(rnorm(34), 2), sex = c("f", "m")[1 + (patient > 6)])
y <- matrix(rnorm(60 * 14), 60)[, patient] * runif(60, 0.3, 1.5) + matrix(rnorm(60 * 34), 60)
y <- round(y * exp(rnorm(60, 0, 0.4)) + 8, 2)
write.csv(cbind(samples, G = t(y)), "samples.csv", row.names = FALSE, quote = FALSE)
moderated <- function(fit, coef) {
  top <- topTable(eBayes(fit), coef, Inf, sort.by = "none")
  list(estimate = top[[1]], statistic = if (length(coef) > 1) top$F else top$t, p = top$P.Value)
}
design <- model.matrix(~ dose + group, samples)
rho <- duplicateCorrelation(y, design, block = patient)$consensus
answers$limma <- list(
  slope = moderated(lmFit(y, model.matrix(~ sex + dose, samples)), 3),
  interaction = moderated(lmFit(y, model.matrix(~ group * dose, samples)), 4),
  repeated = c(moderated(lmFit(y, design, block = patient, correlation = rho), 3), correlation = rho)
)

trials <- data.frame(n1 = sample(8:40, 9), n2 = sample(8:60, 9), year = sample(1990:2015, 9),
                     setting = rep(c("adult", "child", "mixed"), 3))
trials$events1 <- rbinom(9, trials$n1, 0.12); trials$events2 <- rbinom(9, trials$n2, 0.04)
trials$se <- round(runif(9, 0.15, 0.5), 2)
trials$effect <- round(rnorm(9, (trials$year - 2000) / 20, sqrt(trials$se^2 + 0.3)), 2)
write.csv(trials, "trials.csv", row.names = FALSE, quote = FALSE)
answers$mantel_haenszel <- sapply(c("OR", "RR", "RD"), simplify = FALSE, function(measure) {
  fit <- suppressWarnings(rma.mh(ai = events1, n1i = n1, ci = events2, n2i = n2, data = trials,
                                 measure = measure, correct = FALSE))
  list(estimate = unname(fit$beta), se = fit$se, cmh = fit$MH, tarone = fit$TA)
})
answers$regression <- lapply(list(c("REML", "knha"), c("REML", "z"), c("DL", "adhoc"), c("PM", "z"), c("FE", "z")), function(how) {
  fit <- rma(effect, se^2, mods = ~ year + setting, data = trials, method = how[1], test = how[2],
             btt = 3:4, control = list(threshold = 1e-12, tol = 1e-12))
  list(how = how, table = unname(as.matrix(coef(summary(fit))[, c("estimate", "se", "pval", "ci.lb")])),
       tau2 = fit$tau2, setting = fit$QMp, residual = fit$QEp, i2 = fit$I2)
})
jsonlite::write_json(answers, "answers.json", digits = I(10), auto_unbox = TRUE, na = "null", null = "null")
