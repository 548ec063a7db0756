"""False-positive rates of association scans."""

from functools import partial

import numpy as np
import pandas as pd
from measure import run_parts, show
from scipy.stats import binomtest, hypergeom

from rare_omics import genetics


def exact_level():
    """Without covariates, sum the exact null chance of every rejected outcome."""
    status, rows = pd.Series(np.arange(5050) < 50), []
    for carriers in (2, 5, 10, 20, 50, 100, 200, 500, 2000):
        in_cases = np.arange(min(carriers, 50) + 1)
        people = np.arange(5050)[:, None]
        calls = np.where(
            people < 50, people < in_cases, people < 50 + carriers - in_cases
        )
        chance = hypergeom.pmf(in_cases, 5050, 50, carriers)
        row = {"carriers": carriers}
        for test in ("saddlepoint", "logistic", "trend"):
            p = genetics.association(pd.DataFrame(calls), status, test=test).table.p
            row[test] = chance[p < 1e-4].sum() / 1e-4
        rows.append(row)
    show("Exact level at 1e-4, in multiples of it: 50 cases, 5,000 controls", rows)


def simulated_level(rounds=100):
    """Each round draws new cases, whose risk depends on two covariates."""
    rng, rows = np.random.default_rng(0), []
    for bounds in [(0.001, 0.01), (0.01, 0.05), (0.05, 0.5)]:
        study = genetics.simulate_study(50, 5000, 5000, frequencies=bounds)
        ids, p = study.people.index, []
        for _ in range(rounds):
            covariates = pd.DataFrame(rng.normal(size=(5050, 2)), ids)
            covariates[1] = 1.0 * (covariates[1] > 0)
            liability = covariates @ [0.5, 1] + rng.logistic(size=5050)
            status = liability.rank(ascending=False) <= 50
            p.append(genetics.association(study, status, covariates).table.p.dropna())
        p = np.concatenate(p)
        low, high = binomtest(int((p < 1e-4).sum()), len(p)).proportion_ci()
        rates = {f"at {level:g}": (p < level).mean() for level in (0.05, 1e-3, 1e-4)}
        rows.append(
            {"frequency": bounds, "tests": len(p), **rates, "low": low, "high": high}
        )
    show("False positives of the default test: 50 cases, 5,000 controls", rows)


def other_levels():
    genes = {gene: [f"v{10 * gene + v + 1}" for v in range(10)] for gene in range(2000)}
    study = genetics.simulate_study(50, 2000, 20_000, frequencies=(2e-4, 3e-3))
    tests = {"burden, 50 + 2,000": genetics.burden(study, genes).table.p}
    for bounds in [(0.002, 0.02), (0.05, 0.5)]:
        draw = partial(genetics.simulate_study, 50, 1000, 30_000, frequencies=bounds)
        study, rng = draw(), np.random.default_rng(0)
        ids, status = study.people.index, study.people.affected
        scans = {
            seed: genetics.association(study, pd.Series(rng.permutation(status), ids))
            for seed in range(3)
        }
        tests[f"three pooled, {bounds}"] = genetics.pool_associations(scans).table.p
    rows = [
        {"test": name, "tests": p.count()}
        | {f"at {level:g}": (p.dropna() < level).mean() for level in (0.05, 1e-2, 1e-3)}
        for name, p in tests.items()
    ]
    show("False positives of burden and pooled tests", rows)


if __name__ == "__main__":
    run_parts(exact_level, simulated_level, other_levels)
