"""False-positive rates of the Cox scan."""

import numpy as np
import pandas as pd
from measure import run_parts, show

from rare_omics.survival import cox_scan

rng = np.random.default_rng(2)


def survival(hazard, censoring):
    death = rng.exponential(1 / hazard)
    censor = rng.exponential(1 / censoring, len(hazard))
    return np.ceil(1000 * np.minimum(death, censor)), death < censor


def null_scan(n, terms, draw, strata):
    """Carriers are often the sicker patients, who are also followed for less long."""
    z = rng.normal(size=(n, terms))
    risk = z.sum(axis=1) / 2
    time, event = survival(np.exp(risk), 0.7 * np.exp(risk / 2))
    if isinstance(draw, int):
        x = (rng.gumbel(size=(n, 500)) + risk[:, None]).argsort(0).argsort(
            0
        ) >= n - draw
    else:
        x = getattr(rng, draw)(size=(n, 500))
    if event.sum() <= terms + 2:
        return None
    inputs = (pd.DataFrame(x), time, event, z if terms else None, np.arange(n) % strata)
    tests = ("auto", "likelihood_ratio", "wald")
    return pd.DataFrame(
        {test: cox_scan(*inputs, test=test).table["p"] for test in tests}
    )


def levels():
    rows = []
    for n, terms, draw, strata in [
        (20, 0, "normal", 1),
        (20, 0, 10, 1),
        (30, 2, "normal", 1),
        (30, 2, "exponential", 1),
        (60, 6, "normal", 1),
        (60, 0, "normal", 6),
        (60, 0, 25, 1),
        (100, 0, 2, 1),
        (100, 1, 4, 1),
        (100, 1, 12, 1),
        (100, 1, 20, 1),
    ]:
        p = pd.concat([null_scan(n, terms, draw, strata) for _ in range(60)]).dropna()
        row = {"n": n, "covariates": terms, "x or carriers": draw, "strata": strata}
        for level in 0.05, 0.001:
            row |= (100 * (p < level).mean()).add_suffix(f" {level:.1%}").to_dict()
        rows.append(row)
    show("False positives (%), 30,000 null features a row", rows)


if __name__ == "__main__":
    run_parts(levels)
