"""A mixed model's whole analysis against lme4: the full ML fit, one without each term, and the REML fit."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from _common import ROOT, cpu_seconds, shared
from threadpoolctl import threadpool_limits

from latentbold.mixed.analysis import analyse
from latentbold.mixed.formula import parse_formula
from latentbold.mixed.model_data import build_model_data

FORMULA = "choice ~ inequity * context + (1 + inequity:context | subject)"
PEER = """
suppressMessages(library(lme4))
given <- commandArgs(TRUE)
d <- read.csv(given[1], stringsAsFactors = TRUE)
d$subject <- factor(d$subject)
formula <- as.formula(given[2])
logistic <- given[3] == "True"
fit <- function(f) if (logistic) glmer(f, d, binomial) else lmer(f, d, REML = FALSE)
analyse <- function() {
  full <- fit(formula)
  X <- getME(full, "X")
  random <- paste0("(", sapply(reformulas::findbars(formula), deparse1), ")")
  if (!logistic) lmer(formula, d)
  sapply(seq_len(max(attr(X, "assign"))), function(term) {
    d$X <<- X[, attr(X, "assign") != term, drop = FALSE]
    2 * (logLik(full) - logLik(fit(reformulate(c("0", "X", random), formula[[2]]))))
  })
}
times <- c()
for (i in seq_len(as.integer(given[4]))) times[i] <- sum(system.time(chisq <- analyse())[1:2])
cat(median(times), chisq)
"""


def compare(label: str, formula: str, table: pd.DataFrame, repeats: int) -> float:
    """Median CPU seconds from a table in memory to the results; neither side's start-up is counted."""

    def analysis() -> dict[str, pd.DataFrame]:
        """In lme4's coding, so that both sides test the same hypotheses."""
        return analyse(build_model_data(parse_formula(formula), table, coding="treatment"))

    with threadpool_limits(1):
        runs = [cpu_seconds(analysis) for _ in range(repeats)]
    tables, ours = runs[0][0], float(np.median([seconds for _, seconds in runs]))
    pixi = os.environ.get("PIXI_EXE", "pixi")
    manifest = os.environ.get("PIXI_PROJECT_MANIFEST", ROOT / "pyproject.toml")
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "data.csv"), Path(folder, "peer.R")
        table.to_csv(data, index=False)
        script.write_text(PEER)
        arguments = [script, data, formula, str(tables["fit"]["family"][0] == "binomial"), str(repeats)]
        done = subprocess.run(
            [pixi, "run", "--frozen", "--manifest-path", manifest, "-e", "r", "Rscript", *arguments],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise SystemExit(f"lme4 did not run:\n{done.stderr}")
    peer, *chisq = map(float, done.stdout.split())
    print(f"{label}: {formula}")
    print(f"  ours {ours:7.2f} s, chi-squares {tables['tests']['chisq'].round(3).tolist()}")
    print(f"  lme4 {peer:7.2f} s, chi-squares {np.round(chisq, 3).tolist()}; {peer / ours:.1f} times ours")
    return peer / ours


def simulated(people: int, trials: int) -> pd.DataFrame:
    """Every trial has its own inequity, so that no rows repeat."""
    rng = np.random.default_rng(1)
    subject = np.repeat(np.arange(people), trials)
    inequity, context = rng.uniform(0, 12, len(subject)), rng.integers(2, size=len(subject))
    own = rng.normal(size=(people, 3)) @ np.array([[0.3, 0.02, 0.02], [0, 0.12, 0.09], [0, 0, 0.08]])
    choice = own[subject, 0] + inequity * (0.24 + 0.05 * context + own[subject, 1 + context])
    choice += rng.normal(size=len(subject))
    return pd.DataFrame(
        {"subject": subject, "choice": choice, "inequity": inequity, "context": np.array(["a", "b"])[context]}
    )


def linear() -> None:
    """Linear mixed models against lme4, on Feng's data and at 900 x 300; the smallest ratio."""
    raw = pd.read_csv(shared("data/feng2023/all_data.csv"))
    feng = raw.assign(subject=raw["subid"], inequity=raw["xd"] - raw["xv"], context=raw["cond"].map({1: "a", 2: "b"}))
    ratios = [
        compare("Feng", FORMULA, feng, repeats=9),
        compare("Feng", FORMULA.replace("inequity:context", "inequity * context"), feng, repeats=9),
        compare("900 x 300", FORMULA, simulated(900, 300), repeats=1),
    ]
    print(f"ratio {min(ratios):.1f}")


def logistic() -> None:
    """A logistic mixed model against lme4's glmer, on Cutler's data."""
    raw = pd.read_csv(shared("data/cutler2021/Task_data_trial_by_trial.csv")).query("ID != 201")
    table = raw.dropna(subset="choice").rename(columns={"ID": "subject"})
    ratio = compare("Cutler", "choice ~ factor(agent) + trialno + (1 + trialno | subject)", table, repeats=1)
    print(f"ratio {ratio:.1f}")


CASES = {"mixed": linear, "mixed_logistic": logistic}
