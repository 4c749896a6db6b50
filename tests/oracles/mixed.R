# R's numbers for test_mixed_terms.py and test_mixed_inputs.py, from R 4.5.3, lme4 2.0.6 and lmerTest 3.2.1:
#   python tests/mixed_studies.py | Rscript tests/oracles/mixed.R
suppressMessages(library(lmerTest))
icuSetCollate(locale = "en_US")
d <- read.csv(file("stdin"))
d$flag <- as.logical(d$flag)
d$centred <- d$x - mean(d$x)
show <- function(label, ...) cat(label, "\n", sapply(list(...), function(x) paste(" ", toString(signif(x, 6)), "\n")))
linear <- function(formula, ...) lmer(formula, d, control = lmerControl("bobyqa"), ...)

# The fixed part gets a centred x, and the random part keeps the one that was written.
for (formula in c(
  y ~ centred * a + (1 + x:a | subject),
  y ~ centred * a + (1 + x || subject),
  y ~ centred * b + (0 + x | subject) + (1 | item),
  y ~ a * b * group + (1 + a | subject) + (1 | subject:b),
  y ~ group * b + (1 + b | subject)
)) {
  model <- linear(formula)
  table <- anova(model, type = 3)
  show(deparse1(formula), table$`F value`, table$DenDF, logLik(refitML(model)))
}

for (formula in c(y ~ flag * x + (1 | subject), y ~ I(z > 3) * x + (1 | subject))) {
  options(contrasts = c("contr.sum", "contr.poly"))
  show(deparse1(formula), fixef(linear(formula)))
}
options(contrasts = c("contr.treatment", "contr.poly"))
for (formula in c(
  y ~ group + (1 | subject),
  rating ~ scale(z) * a + (1 + scale(z) || subject),
  y ~ z + (x - 1) + (1 | subject),
  y ~ 0 + flag + (1 | subject)
)) {
  show(deparse1(formula), fixef(linear(formula)))
}

control <- glmerControl("bobyqa", tolPwrss = 1e-13, calc.derivs = TRUE)
model <- glmer(cbind(hits, total - hits) ~ x + a + (1 + x | subject), d, binomial, control = control)
show("counts", fixef(model), sqrt(diag(vcov(model))), logLik(model), drop1(model, test = "Chisq")$LRT[-1])
