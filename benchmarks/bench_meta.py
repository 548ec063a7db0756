"""Error rates and discoveries of meta-analysis."""

import numpy as np
import pandas as pd
from measure import run_parts, show
from scipy.special import ndtr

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
    rows, v = [], np.repeat([[0.04], [0.1], [0.2]], 40_000, axis=1)
    for tau2 in 0, 0.05, 0.3:
        y = rng.normal(scale=np.sqrt(v + tau2))
        fits = {
            "default, one feature": pool(y, v, test="modified_knapp_hartung"),
            "default, scan": pool(y, v),
            "dl": pool(y, v, "dl"),
            "fixed": pool(y, v, "fixed"),
        }
        rates = {
            name: 100 * (fit.table["p"] < 0.05).mean() for name, fit in fits.items()
        }
        rows.append({"tau2": tau2} | rates)
    show("False positives (%) at 5%: three unequal studies, 40,000 features", rows)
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


if __name__ == "__main__":
    run_parts(levels, discoveries)
