"""Error rates and discoveries of meta-analysis."""

import numpy as np
import pandas as pd
from measure import run_parts, show
from scipy.special import expit, logit, ndtr

import rare_omics as ro
from rare_omics.core.multiple_testing import fdr
from rare_omics.meta import pool, scan

rng = np.random.default_rng(2)


def cohort(n, features, binary=False):
    x = rng.normal(size=(n, features))
    clinical = {
        "time": rng.exponential(size=n),
        "event": (rng.random(n) < 0.6).astype(int),
        "group": np.arange(n) % 2,
        "age": rng.normal(size=n),
    }
    layers = {"x": pd.DataFrame((x > 1.3).astype(float) if binary else x)}
    return ro.Cohort(
        layers, clinical=pd.DataFrame(clinical), time="time", event="event"
    )


def levels():
    rows, v = [], np.array([[0.04], [0.1], [0.2]])
    for tau2 in 0, 0.05, 0.3, 3:
        row = {"tau2": tau2}
        for name, features, runs, method in (
            ("1 feature", 1, 1500, "auto"),
            ("5", 5, 500, "auto"),
            ("50", 50, 100, "auto"),
            ("20,000", 20_000, 1, "auto"),
            ("dl", 20_000, 1, "dl"),
            ("fixed", 20_000, 1, "fixed"),
        ):
            y = rng.normal(scale=np.sqrt(v + tau2), size=(runs, 3, features))
            p = [pool(each, v + 0 * each, method).table["p"] for each in y]
            row[name] = 100 * np.mean(np.less(p, 0.05))
        rows.append(row)
    show("False positives (%) at 5%: three unequal studies", rows)
    rows = []
    for binary in False, True:
        for outcome in None, "group", "age":
            p = pd.concat(
                scan(
                    [cohort(20, 2000, binary) for _ in range(3)], outcome=outcome
                ).table["p"]
                for _ in range(10)
            )
            rates = {f"{at:.1%}": 100 * (p < at).mean() for at in (0.05, 0.001)}
            rows.append({"binary": binary, "outcome": outcome or "survival"} | rates)
    show("False positives (%): three cohorts of 20 patients, 20,000 features", rows)


def discoveries():
    rows, real = [], np.arange(20_000) < 1000
    spreads = {
        "none": 0,
        "0.1 in real genes": 0.1 * real,
        "0.05 in all": 0.05,
        "0.3 in a fifth": 0.3 * (rng.random(20_000) < 0.2),
    }
    for sizes in [30, 30], [30] * 3, [30] * 4, [10] * 3, [60, 15]:
        v = np.repeat(2 / np.array(sizes)[:, None], 20_000, axis=1)
        for name, tau2 in spreads.items():
            y = rng.normal(real, np.sqrt(v + tau2))
            alone = [fdr(2 * ndtr(-np.abs(z))) < 0.05 for z in y / np.sqrt(v)]
            calls = {
                "default": pool(y, v).table["q"] < 0.05,
                "best study": max(alone, key=lambda found: found[real].sum()),
            }
            row = {"a group": sizes, "tau2": name}
            for who, found in calls.items():
                false = found[~real].sum() / max(found.sum(), 1)
                row[who] = f"{found[real].sum()} ({false:.0%})"
            rows.append(row)
    show("True genes of 1,000 found at FDR 5% (false share), d = 1", rows)


def borrowing():
    """Eight groups of 4 to 24 patients, whose log odds vary about a typical rate."""
    rows = []
    for rate, spread in (0.1, 0.5), (0.25, 0.5), (0.5, 0.5), (0.25, 0), (0.25, 1.5):
        found = []
        for _ in range(1000):
            n, truth = rng.integers(4, 25, 8), expit(rng.normal(logit(rate), spread, 8))
            table = ro.meta.borrow(r := rng.binomial(n, truth), n).table
            inside = (table["ci_low"] < truth) & (truth < table["ci_high"])
            estimates = table["estimate"], r / n, r.sum() / n.sum()
            found.append(
                [*(np.mean((e - truth) ** 2) for e in estimates), inside.mean()]
            )
        borrowed, separate, pooled, covered = np.mean(found, axis=0)
        row = {"rate": rate, "SD": spread, "covered": covered}
        rows.append(
            row | {"of separate": borrowed / separate, "of pooled": borrowed / pooled}
        )
    show("Squared error of borrow, as a share of the alternatives'", rows)


def regression():
    rows = []
    for studies, tau2 in (5, 0), (5, 0.2), (10, 0), (10, 0.2):
        found = []
        for _ in range(600):
            v, x = rng.uniform(0.02, 0.3, studies), rng.normal(size=studies)
            y = rng.normal(scale=np.sqrt(v + tau2))
            tests = "knapp_hartung", "z"
            found.append(
                {e: ro.meta.regress(y, v, x, test=e).terms["p"].item() for e in tests}
            )
        rows.append(
            {"studies": studies, "tau2": tau2}
            | dict(100 * pd.DataFrame(found).le(0.05).mean())
        )
    show("Meta-regression: false positives (%) at 5%", rows)


if __name__ == "__main__":
    run_parts(discoveries, levels, borrowing, regression)
