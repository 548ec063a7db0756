"""Accuracy, error rates and memory of maskmeans."""

from functools import partial

import cohorts
import numpy as np
import pandas as pd
from measure import (
    cpu_seconds,
    peak_bytes,
    rate,
    run_parts,
    show,
)
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes.maskmeans import aggregate, merge_tree, split, split_tree

FRESH = 20_000


def starts(truth: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The truth with two subtypes joined, and with each cut in three at random."""
    thirds = np.random.default_rng(0).integers(3, size=len(truth))
    return truth.clip(upper=truth.max() - 1), truth * 3 + thirds


def scale() -> None:
    rows = []
    for n in (200, 2000):
        layers = {name: Layer("continuous", 1000, 40) for name in "abc"}
        cohort, truth, _ = ro.simulate.cohort(n, layers=layers, missing=0.2)
        for name, job in {
            "hard tree": partial(split_tree, cohort, truth),
            "fuzzy tree": partial(split_tree, cohort, truth, max_k=5, fuzzy=True),
            "split": partial(split, cohort, truth),
        }.items():
            seconds, peak = cpu_seconds(job), peak_bytes(job) / 1e6
            rows.append({"patients": n, "job": name, "seconds": seconds, "MB": peak})
    show("Three layers of 1,000 features", rows)


def accuracy() -> None:
    rows = []
    for name in cohorts.PLANTED:
        cohort, truth, _ = cohorts.planted(name)
        truth, k = truth[cohort.patients], truth.nunique()
        coarse, fine = starts(truth)
        trees = {
            "merging thirds": merge_tree(cohort, fine),
            "splitting two joined": split_tree(cohort, coarse, max_k=k),
            "splitting from one": split_tree(cohort, None, max_k=k),
        }
        scores = {
            start: adjusted_rand_score(truth, tree.labels[k])
            for start, tree in trees.items()
        }
        rows.append({"cohort": name} | scores)
    show("ARI with the planted subtypes, given k", rows)


def choice_of_k(draws: int = 10) -> None:
    rows = []
    for name, settings in cohorts.SETTINGS.items():
        k = settings["k"]
        for seed in range(3 * FRESH, 3 * FRESH + draws):
            cohort, truth, _ = ro.simulate.cohort(**settings, random_state=seed)
            coarse, fine = starts(truth)
            for method, start in ((aggregate, fine), (split, coarse)):
                fit = method(cohort, start)
                if adjusted_rand_score(truth, fit.tree.labels[k]) > 0.7:
                    rows.append(
                        {
                            "setting": name,
                            "method": method.__name__,
                            "separated": 1,
                            "found subtypes": fit.k > 1,
                            "right k": fit.k == k,
                            "too many, supported": fit.k > k
                            and fit.verdict in ("supported", "candidate"),
                            "slope ran": fit.tree.slope_k is not None,
                            "slope right": fit.tree.slope_k == k,
                        }
                    )
    counts = pd.DataFrame(rows).groupby(["method", "setting"]).sum().reset_index()
    show(
        f"Of {draws} draws, those with ARI above 0.7 given k", counts.to_dict("records")
    )


def honesty(draws: int = 10) -> None:
    """The test is that of `discover`, whose benchmark has more draws."""
    claims, slopes = [], []
    for place, settings in enumerate(cohorts.NULLS.values()):
        for seed in FRESH + place * draws + np.arange(draws):
            cohort = ro.simulate.cohort(60, 1, **settings, random_state=seed).cohort
            fit = split(cohort, None)
            claims.append(fit.k > 1)
            slopes.append((fit.tree.slope_k or 1) > 1)
    print(f"\nSubtypes claimed in {len(claims)} cohorts without any")
    print("split:", rate(sum(claims), len(claims)))
    print("the slope heuristic alone:", rate(sum(slopes), len(slopes)))


if __name__ == "__main__":
    run_parts(scale, accuracy, choice_of_k, honesty, shared=(accuracy,))
