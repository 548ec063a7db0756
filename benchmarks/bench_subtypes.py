"""The published subtyping methods, and the log-rank test's false positives."""

from functools import partial

import cohorts
import numpy as np
import pandas as pd
from bench_discover import ward
from measure import cpu_seconds, peak_bytes, run_parts, show

import rare_omics as ro
from rare_omics.subtypes import icluster
from rare_omics.subtypes._consensus.majority_vote import agreement

NAMES = "icluster", "snf", "isubgen", "consensus", "intnmf", "jnmf", "inmf", "coca"
METHODS = {name: getattr(ro.subtypes, name) for name in NAMES} | {
    "maskmeans": partial(ro.subtypes.maskmeans.split, labels=None)
}
# Seeds that played no part in the design of the method.
FRESH = 10_000


def _scores(cohort: ro.Cohort, classes: pd.Series) -> pd.DataFrame:
    k, score = classes.nunique(), partial(agreement, classes)
    rows = {
        name: {
            "default": score(method(cohort, k=k).labels),
            "published": score(method(cohort, k=k, variant="published").labels),
        }
        for name, method in METHODS.items()
    }
    return pd.DataFrame(rows | {"Ward": {"default": score(ward(cohort, k))}}).T


def _show_means(title: str, tables: list[pd.DataFrame]) -> None:
    means = (sum(tables) / len(tables)).rename_axis("method").reset_index()
    show(f"Mean ARI given k in {len(tables)} {title}", means.to_dict("records"))


def real() -> None:
    known = (each[1:] for each in cohorts.panel() if each[2].nunique() > 1)
    _show_means("real cohorts", [_scores(*each) for each in known])


def planted(draws: int = 5) -> None:
    drawn = (
        ro.simulate.cohort(**cohorts.SETTINGS[name], random_state=FRESH + seed)
        for name in cohorts.PLANTED
        for seed in range(draws)
    )
    _show_means("simulated cohorts", [_scores(*each[:2]) for each in drawn])


def scale() -> None:
    settings = cohorts.SETTINGS["review240"] | dict(n=2000, missing=0.2)
    cohort, rows = ro.simulate.cohort(**settings).cohort, []
    for name, method in METHODS.items():
        job = partial(method, cohort, k=3)
        seconds, peak = cpu_seconds(job), peak_bytes(job)
        rows.append({"method": name, "seconds": seconds, "MB": peak / 1e6})
    show("2,000 patients and 3,000 features, k = 3", rows)


def gaps(draws: int = 20) -> None:
    rows = []
    for name, settings in cohorts.SETTINGS.items():
        scores = []
        for seed in range(FRESH, FRESH + draws):
            cohort, truth, _ = ro.simulate.cohort(
                **settings, missing=0.3, random_state=seed
            )
            complete = cohort.availability.all(axis=1)
            kept = icluster(cohort, settings["k"]).labels
            dropped = icluster(cohort.subset(complete), settings["k"]).labels
            assert kept.index.equals(truth.index)
            scores.append(
                [
                    agreement(truth, each)
                    for each in (kept[complete], dropped, kept[~complete])
                ]
            )
        columns = ["complete, all kept", "complete, others dropped", "incomplete"]
        rows.append(
            {"setting": name} | dict(zip(columns, np.mean(scores, axis=0), strict=True))
        )
    show(f"ARI with 30% of patients lacking a layer, mean of {draws} draws", rows)


def logrank(draws: int = 2000) -> None:
    rng, rows = np.random.default_rng(FRESH), []
    for size, follow_up in [(30, 2), (4, 2), (4, 0.8), (4, 6)]:
        small, p_values = np.arange(60) < size, []
        for seed in range(draws):
            death, last = (
                rng.exponential(size=60),
                rng.uniform(0, np.where(small, follow_up, 2)),
            )
            if death[death <= last].min() > np.minimum(death, last)[small].max():
                continue  # the small group left before any event: nothing to test
            test = ro.survival.logrank(
                np.minimum(death, last),
                death <= last,
                small,
                permutations=399,
                random_state=seed,
            )
            p_values.append((test.p_value, test.p_chi_square))
        row = {"groups": f"{size} and {60 - size}", "follow-up": f"{follow_up} and 2"}
        for level in (0.05, 0.01):
            row[f"ours at {level}"], row[f"chi-square at {level}"] = (
                np.array(p_values) <= level
            ).mean(axis=0)
        rows.append(row)
    show(f"Log-rank false positives in {draws} studies", rows)


if __name__ == "__main__":
    run_parts(real, planted, scale, gaps, logrank, shared=(real,))
