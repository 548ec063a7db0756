"""The level and the power of a default test, beside those of the standard methods.

To add a row, list a `Trial` or a `Planned` in the topic's module of `trials/`, and run
`python -m scoreboard "errors: NAME"` (or "plans: NAME") in benchmarks/.
"""

import warnings
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest, t

import rare_omics as ro
from scoreboard.inputs import SEED

# This many independent tests show a true level of 10% to exceed 5%, four times in five.
ENOUGH = 200
TAIL = 0.005  # about where a scan makes its discoveries, so its level is checked too
Method = Callable[[SimpleNamespace], Any]


class Trial(NamedTuple):
    """A default test, the cohorts that it is tried on, and its standard rivals.

    `draw(n, rng, planted)` makes one cohort, with an effect if `planted`. It may hold:

    - `true`: the labels of the tests with an effect. These count as found at
      q <= 0.05. Without `true` every test has one, and is found at p <= 0.05.
    - `effect`: the true `estimate` of those tests, to check their intervals.

    `default` and each of the `standards` take that cohort, to which a `seed` is added.
    They give a table with a column `p`, or p-values, or a verdict. Cohorts are drawn
    until they are worth `ENOUGH` independent tests, and at least `cohorts` times. A
    default that seems to miss the standard is measured on four times as many.
    """

    name: str
    draw: Callable[[int, np.random.Generator, bool], SimpleNamespace]
    default: Method
    standards: Mapping[str, Method] = {}
    sizes: tuple[int, ...] = (20, 60, 200)
    cohorts: int = 20


class Planned(NamedTuple):
    """The planner's power, and `found(rng)`: whether the default analysis succeeds."""

    name: str
    power: Callable[[], float]
    found: Callable[[np.random.Generator], Any]


def answer(method: Method, cohort: SimpleNamespace) -> pd.DataFrame:
    """A method's tests as a table. A verdict is a p-value of 0 or 1."""
    try:
        with warnings.catch_warnings(action="ignore", category=ro.InputWarning):
            found = method(cohort)
    except ro.InputError:  # such as for too few events
        found = np.nan
    if isinstance(found, pd.DataFrame):
        return found
    p = found if isinstance(found, pd.Series) else pd.Series(np.ravel(found))
    return (1.0 - p if p.dtype == bool else p).to_frame("p")


def share(counts: list[tuple[int, int]]) -> dict:
    """Hits among tests, with an interval that allows for dependence within cohorts."""
    hits, tests = np.array([each for each in counts if each[1]]).reshape(-1, 2).T
    if len(tests) < 2:
        return {}
    rate = hits.sum() / tests.sum()
    low, high = binomtest(int(hits.sum()), int(tests.sum())).proportion_ci()
    variance = (hits - rate * tests).var(ddof=1) * len(tests) / tests.sum() ** 2
    half = t.ppf(0.975, len(tests) - 1) * variance**0.5
    worth = rate * (1 - rate) / variance if variance else tests.sum()
    return {
        "cohorts": len(tests),
        "tests": int(tests.sum()),
        "worth": int(np.clip(worth, len(tests), tests.sum())),
        "rate": rate,
        "low": max(0, min(low, rate - half)),
        "high": max(high, rate + half),
    }


def rejected(table: pd.DataFrame, level: float = 0.05) -> tuple[int, int]:
    return (table["p"] <= level).sum(), table["p"].count()


def discovered(table: pd.DataFrame, cohort: SimpleNamespace) -> tuple[int, int]:
    """An effect that a method leaves untested counts as missed."""
    if not hasattr(cohort, "true"):
        return (table["p"] <= 0.05).sum(), len(table)
    q = pd.Series(ro.fdr(table["p"].to_numpy()), table.index)
    return (q.reindex(cohort.true) <= 0.05).sum(), len(cohort.true)


def covered(table: pd.DataFrame, truth: Any) -> tuple[int, int]:
    low, high = table["ci_low"], table["ci_high"]
    return ((low <= truth) & (truth <= high)).sum(), (low <= high).sum()


def holds(method: dict) -> bool:
    """Whether a method is not shown to exceed its level."""
    return method["low"] <= 0.05 and method.get("tail low", 0) <= TAIL


def best_standard(row: dict) -> str | None:
    """The most powerful of the standard methods that hold their level."""
    valid = [name for name in row if name != "default" and holds(row[name])]
    return max(valid, key=lambda name: row[name]["power"], default=None)


def lacks_power(row: dict) -> bool:
    best = best_standard(row)
    return bool(best) and row["default"]["power"] < 0.9 * row[best]["power"]


def at_size(trial: Trial, n: int) -> dict:
    methods = {"default": trial.default, **trial.standards}
    streams = np.random.default_rng([SEED, n])

    def run(planted: bool) -> tuple[SimpleNamespace, dict[str, pd.DataFrame]]:
        rng = streams.spawn(1)[0]
        cohort = trial.draw(n, rng, planted)
        cohort.seed = int(rng.integers(2**20))
        return cohort, {name: answer(each, cohort) for name, each in methods.items()}

    nulls, counts = [], []
    while len(nulls) < trial.cohorts or (
        len(nulls) < 2 * ENOUGH and share(counts).get("worth", 0) < ENOUGH
    ):
        cohort, tables = run(False)
        nulls.append(tables)
        counts.append(rejected(nulls[-1]["default"]))
    row = {name: share([rejected(each[name]) for each in nulls]) for name in methods}
    if row["default"] and not all(row.values()):
        raise ValueError(f"A standard method never answered: {row}")
    for name in methods if hasattr(cohort, "true") and row["default"] else ():
        tail = share([rejected(each[name], TAIL) for each in nulls])
        row[name] |= {"tail": tail["rate"], "tail low": tail["low"]}
    estimated = [each["default"] for each in nulls if "ci_low" in each["default"]]
    if estimated:
        values = pd.concat(estimated)["estimate"]
        row["default"]["centre"] = values.median()
        if not np.isinf(values).any():
            row["default"]["mean"] = values.mean()
        row["default"]["covered"] = share([covered(e, 0) for e in estimated])["rate"]
    found, inside = {name: [] for name in methods}, []
    for _ in range(min(len(nulls), max(trial.cohorts, ENOUGH // 2), 4 * ENOUGH)):
        cohort, tables = run(True)
        for name, table in tables.items():
            found[name].append(discovered(table, cohort))
        if hasattr(cohort, "effect") and "ci_low" in (table := tables["default"]):
            planted = table.reindex(getattr(cohort, "true", table.index))
            inside.append(covered(planted, cohort.effect))
    for name, counts in found.items():
        if row[name] and counts:
            row[name]["power"] = share(counts)["rate"]
    if inside:
        row["default"]["effects covered"] = share(inside)["rate"]
    return row


def error_rates(trial: Trial) -> dict:
    rows = {}
    for n in trial.sizes:
        row = at_size(trial, n)
        if (ours := row["default"]) and (lacks_power(row) or not holds(ours)):
            row = at_size(trial._replace(cohorts=4 * ours["cohorts"]), n)
        rows[str(n)] = row
    return rows


def delivered(plan: Planned, tests: int = 2000) -> dict:
    """Draw until `tests` effects are tried, which fixes a power to about two points."""
    found, streams = [], np.random.default_rng(SEED)
    while len(found) < tests:
        found.extend(np.ravel(plan.found(streams.spawn(1)[0])))
    return {"planned": plan.power(), "delivered": np.mean(found)}
