"""iCluster on planted cohorts, and the log-rank test's false positives."""

from functools import partial

import cohorts
import numpy as np
from measure import (
    rate,
    run_parts,
    show,
)
from sklearn.metrics import roc_auc_score

import rare_omics as ro
from rare_omics.subtypes import icluster
from rare_omics.subtypes._consensus.majority_vote import agreement

# Seeds that played no part in the design of the method.
FRESH = 10_000


def accuracy() -> None:
    """The three planted cohorts, given k, beside the best recorded peer."""
    recorded = cohorts.read("planted/peer_scores.tsv").groupby("instance")
    rows = []
    for name in cohorts.PLANTED:
        cohort, truth, drivers = cohorts.planted(name)
        fit = icluster(cohort, truth.nunique())
        chances = fit.drivers.set_index(["layer", "feature"])["probability"]
        rows.append(
            {
                "cohort": name,
                "ARI": agreement(truth, fit.labels),
                "best peer ARI": recorded["ari"].max()[name],
                "driver AUC": roc_auc_score(drivers, chances[drivers.index]),
                "best peer AUC": recorded["driver_auc"].max()[name],
                "k chosen": icluster(cohort).k,
            }
        )
    show("Planted cohorts", rows)


def choice_of_k(draws: int = 50) -> None:
    rows = []
    for name, settings in cohorts.SETTINGS.items():
        simulate = partial(ro.simulate.cohort, **settings)
        ks = np.array(
            [
                icluster(simulate(random_state=FRESH + each).cohort).k
                for each in range(draws)
            ]
        )
        k = settings["k"]
        rows.append(
            {
                "setting": name,
                "right": rate((ks == k).sum(), draws),
                "none": (ks == 1).sum(),
                "too few": ((ks > 1) & (ks < k)).sum(),
                "too many": (ks > k).sum(),
            }
        )
    show(f"Choice of k in {draws} fresh draws", rows)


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
    run_parts(accuracy, choice_of_k, gaps, logrank, shared=(accuracy,))
