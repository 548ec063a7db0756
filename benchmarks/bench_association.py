"""False positives of association scans, far into the tail."""

import numpy as np
import pandas as pd
from measure import run_parts, show
from scipy.stats import binomtest

from rare_omics import genetics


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


if __name__ == "__main__":
    run_parts(simulated_level)
