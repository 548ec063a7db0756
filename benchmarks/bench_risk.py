"""Error rates and accuracy of ro.risk.

The glmnet rows need R with that package, and are skipped without it.
"""

import subprocess
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from cohorts import DATA, read, real
from measure import rate, run_parts, show

import rare_omics as ro
from rare_omics.risk import _evaluate

SIZES = {"rna": 300, "methylation": 300, "protein": 60}
SIGNALS = ("one gene", "three genes", "five over layers", "a programme", "all genes")
# Reads x, time and event; fits the first n rows, and scores the rest.
GLMNET = """
suppressMessages(library(glmnet))
a <- commandArgs(TRUE); n <- as.integer(a[2]); free <- as.integer(a[4])
d <- matrix(readBin(a[1], "double", file.size(a[1]) / 8), ncol = as.integer(a[3]))
x <- d[, -(1:2)]; y <- survival::Surv(d[1:n, 1], d[1:n, 2]); set.seed(0)
folds <- sample(rep(1:10, length = n)); factors <- rep(0:1, c(free, ncol(x) - free))
fits <- lapply(as.numeric(a[-(1:5)]), function(alpha)
  cv.glmnet(x[1:n, ], y, family = "cox", alpha = alpha, foldid = folds,
            penalty.factor = factors, lambda.min.ratio = as.numeric(a[5]),
            nlambda = 25))
best <- fits[[which.min(sapply(fits, function(fit) min(fit$cvm)))]]
cat(predict(best, x, s = "lambda.min")[-(1:n)])
"""


def has_glmnet():
    probe = ["Rscript", "-e", "find.package('glmnet')"]
    return (
        which("Rscript") and not subprocess.run(probe, capture_output=True).returncode
    )


def glmnet(x, y, n, free, min_ratio, alphas):
    """Fit cv.glmnet to the first n patients, and score the others."""
    data = np.column_stack([y["time"], y["event"], x]).astype(float)
    with TemporaryDirectory() as folder:
        data.T.tofile(file := Path(folder) / "data")
        (script := Path(folder) / "fit.R").write_text(GLMNET)
        arguments = script, file, n, data.shape[1], free, min_ratio, *alphas
        done = subprocess.run(
            ["Rscript", *map(str, arguments)], capture_output=True, check=True
        )
    return np.array(done.stdout.split(), float)


def survival(risk, rng):
    """About half of the patients die."""
    death, lost = rng.exponential(np.exp(-risk)), rng.exponential(1.2, len(risk))
    return pd.DataFrame({"time": np.minimum(death, lost), "event": death < lost})


def simulate(n, clinical_effect, signal, seed):
    """Four clinical variables and three layers, two with correlated features."""
    rng = np.random.default_rng(seed)
    sizes = {"clinical": 4} | SIZES
    x = {name: rng.normal(size=(n, p)) for name, p in sizes.items()}
    for name in ("rna", "methylation"):
        loadings = rng.normal(0, 0.6, (3, 300)) * (rng.random((3, 300)) < 0.2)
        x[name] += rng.normal(size=(n, 3)) @ loadings
    rna, methylation, programme = x["rna"], x["methylation"], rng.normal(size=n)
    if signal == "a programme":
        rna[:, :30] += 0.6 * programme[:, None]
        methylation[:, :30] += 0.6 * programme[:, None]
    five = (rna + methylation)[:, :2].sum(axis=1) + x["protein"][:, 0]
    risks = 0.8 * rna[:, 0], 0.6 * rna[:, :3].sum(axis=1), 0.5 * five
    risks += 0.9 * programme, rna @ rng.normal(0, 300**-0.5, 300)
    risk = clinical_effect * (x["clinical"][:, :2] @ [0.6, 0.5])
    risk += risks[SIGNALS.index(signal)] if signal else 0
    table = pd.concat({name: pd.DataFrame(each) for name, each in x.items()}, axis=1)
    return table, survival(risk, rng)


def verdicts(count, n, clinical_effect, signal, layers=SIZES):
    """Run the default evaluation, less the single layers, which no verdict uses."""
    rows, models = [], _evaluate._models
    for seed in range(count):
        x, y = simulate(n, clinical_effect, signal, seed)
        with patch.object(_evaluate, "_models", lambda m, _, *d: models(m, False, *d)):
            result = ro.risk.evaluate(x[["clinical", *layers]], outcome=y)
        row = result.table.loc["combined"]
        rows.append((row.c_index, row.gain, row.ci_high - row.gain, result.improves))
    c, gain, half, claimed = np.array(rows).T
    return {
        "n": n,
        "signal": signal,
        "cohorts": count,
        "mean C": c.mean(),
        "mean gain": gain.mean(),
        "SD of gain": gain.std(),
        "half interval": half.mean(),
        "claimed": rate(claimed.sum(), count),
    }


def noise():
    show("Pure noise", [verdicts(200, 60, 0, None, ["rna", "protein"])])


def clinical():
    rows = [verdicts(30, 80, 1, None), verdicts(10, 150, 1, "three genes")]
    show("Informative clinical variables", rows)


def signal(count=6, n=120):
    """The C of 1,000 new patients. glmnet tunes its mixing as well as its penalty."""
    from lifelines.utils import concordance_index

    rows = []
    for name in SIGNALS if has_glmnet() else ():
        c = []
        for seed in range(1000, 1000 + count):
            x, y = simulate(n + 1000, 1, name, seed)
            ours = ro.risk.Fusion().fit(x[:n], y).predict(x[n:])
            theirs = glmnet(x, y, n, 4, 0.05, [1, 0.5, 0.05])
            c.append(
                [
                    concordance_index(y.time[n:], -each, y.event[n:])
                    for each in (ours, theirs)
                ]
            )
        ours, theirs = np.array(c).T
        se = (ours - theirs).std(ddof=1) / count**0.5
        rows.append(
            {
                "signal": name,
                "Fusion": ours.mean(),
                "glmnet": theirs.mean(),
                "se of gap": se,
            }
        )
    show(f"Planted signal, {count} cohorts of {n}", rows)


def real_cohorts():
    cohorts = {"ACC": ro.datasets.acc()}
    for name in ("SARC", "UVM") if DATA.is_dir() else ():
        omics = real(name)[0]
        sheet = read(
            "sarc/clinical.tsv.gz"
            if name == "SARC"
            else "rare_tcga/uvm/clinical.tsv.gz"
        )
        stage = "histology" if name == "SARC" else "ajcc_pathologic_tumor_stage"
        sheet = sheet[
            ["age_at_initial_pathologic_diagnosis", "gender", stage, "OS", "OS.time"]
        ]
        cohorts[name] = ro.Cohort(omics.layers, omics.kinds, sheet, "OS.time", "OS")
    for name, cohort in cohorts.items():
        print(f"\n{name}\n{ro.risk.evaluate(cohort)}")


if __name__ == "__main__":
    run_parts(noise, clinical, signal, real_cohorts)
