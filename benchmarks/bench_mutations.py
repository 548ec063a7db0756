"""False positives and power of `ro.mutations`."""

import numpy as np
import pandas as pd
from measure import run_parts, show

import rare_omics as ro

DRIVERS = [f"driver{number}" for number in range(5)]
PASSENGERS = [f"long{number}" for number in range(10)]


def cohort(n, rng, others=300, hypermutated=0.0, shift=0.0):
    """Independent genes: drivers ignore burden, and passengers follow it.

    The second of two groups has exp(`shift`) times the burden, and three quarters of
    the hypermutated tumours if `shift` is not zero.
    """
    groups = np.arange(n) % 2
    rate = rng.lognormal(shift * (groups - 0.5), 0.8)
    risk = hypermutated * (0.5 + groups if shift else 1)
    rate *= np.where(rng.random(n) < risk, rng.lognormal(np.log(30), 0.5, n), 1)
    lengths = np.append(np.linspace(0.05, 0.4, 10), rng.gamma(2, 0.04, others))
    chances = np.column_stack(
        [
            np.tile(np.linspace(0.2, 0.5, 5), (n, 1)),
            1 - np.exp(-rate[:, None] * lengths),
        ]
    )
    names = DRIVERS + PASSENGERS + [f"other{number}" for number in range(others)]
    table = pd.DataFrame(rng.random(chances.shape) < chances, columns=names)
    return table.astype(np.int8), pd.Series(groups)


def percent(p):
    p = np.concatenate(p)
    return f"{100 * np.mean(p <= 0.05):.1f} / {100 * np.mean(p <= 0.001):.2f}"


def errors(cohorts=100):
    rows, genes = [], DRIVERS + PASSENGERS
    for others, hypermutated in ((300, 0), (300, 0.1), (30, 0.1)):
        for n in (20, 60, 200):
            rng = np.random.default_rng([n, others])
            found = {}
            for _ in range(cohorts):
                table, _ = cohort(n, rng, others, hypermutated)
                uneven, groups = cohort(n, rng, others, hypermutated, shift=np.log(3))
                for name, adjust in (("default", True), ("Fisher", False)):
                    pairs = ro.mutations.interactions(table, genes, adjust=adjust).table
                    differ = ro.mutations.compare(uneven, groups, genes, adjust=adjust)
                    found.setdefault(f"pairs, {name}", []).append(pairs["p"])
                    found.setdefault(f"groups, {name}", []).append(differ.table["p"])
            rates = {name: percent(found[name]) for name in sorted(found)}
            rows.append({"genes": others + 15, "hyper": hypermutated, "n": n, **rates})
    show("Percent of null p-values up to 0.05 / 0.001", rows)


def power(cohorts=100):
    rows = []
    for n in (20, 60, 200):
        rng = np.random.default_rng(n)
        found = {}
        for _ in range(cohorts):
            table, groups = cohort(n, rng, hypermutated=0.1)
            table["a"], table["b"] = rng.multinomial(1, [0.29, 0.29, 0.42], n).T[:2]
            table.loc[rng.random(n) < 0.02, ["a", "b"]] = 1
            table["c"] = (rng.random(n) < 0.1 + 0.3 * groups).astype(int)
            for name, adjust in (("default", True), ("Fisher", False)):
                options = {"adjust": adjust, "min_mutated": 1}
                pair = ro.mutations.interactions(table, ["a", "b"], **options)
                gene = ro.mutations.compare(table, groups, ["c"], **options)
                for test, result in (("pair", pair), ("groups", gene)):
                    found.setdefault(f"{test}, {name}", []).append(
                        result.table.p.iloc[0]
                    )
        rows.append(
            {"n": n} | {k: np.mean(np.array(found[k]) <= 0.05) for k in sorted(found)}
        )
    show("Power at 0.05: 30% and 30% with 2% overlap; 40% against 10%", rows)


if __name__ == "__main__":
    run_parts(errors, power)
