"""Accuracy, error rates and memory of subtyping."""

from functools import partial

import cohorts
import numpy as np
import pandas as pd
import peers
from measure import (
    cpu_seconds,
    peak_bytes,
    rate,
    run_parts,
    show,
)
from sklearn.metrics import roc_auc_score

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes import discover, icluster
from rare_omics.subtypes._consensus.majority_vote import agreement
from rare_omics.subtypes._verdict.pipeline import explore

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


def p_value(cohort: ro.Cohort) -> float:
    """The p-value of `discover`, without the work of describing the fit."""
    found = explore(
        cohort,
        None,
        None,
        "bayes",
        max_features=5000,
        multi_omic=True,
        alpha=0.05,
        random_state=0,
        n_jobs=None,
    )
    return found.evidence(max_k=6, draws=199)[0]


def honesty(draws: int = 200, n: int = 60) -> None:
    check = ro.simulate.cohort(n, 1, gradient="uniform").cohort
    assert p_value(check) == discover(check).p_value
    print(f"\nSubtypes claimed at level 0.05, in {draws} cohorts of {n} without any")
    for place, (name, settings) in enumerate(cohorts.NULLS.items()):
        seeds = FRESH + place * draws + np.arange(draws)
        simulate = partial(ro.simulate.cohort, n, 1, **settings)
        claims = sum(
            p_value(simulate(random_state=seed).cohort) <= 0.05 for seed in seeds
        )
        print(f"{name:>22}  {rate(claims, draws)}", flush=True)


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


def real(subsamples: int = 5) -> None:
    """Agreement with published subtypes, given their number."""
    rows = []
    for name in cohorts.REAL:
        whole, truth = cohorts.real(name)
        k, scores = truth.nunique(), []
        for seed in range(subsamples):
            cohort = whole.subset(
                whole.patients.to_series().sample(frac=0.8, random_state=seed)
            )
            labels = {"ours": icluster(cohort, k).labels}
            for peer, run in peers.PEERS.items():
                labels[peer] = pd.Series(run(cohort, k), index=cohort.patients)
            for layer in cohort.layers:
                labels[layer] = icluster(cohort.subset(layers=[layer]), k).labels
            scores.append({each: agreement(truth, labels[each]) for each in labels})
        means = pd.DataFrame(scores).mean()
        best = means[list(whole.layers)].idxmax()
        verdict = discover(whole)
        rows.append(
            {
                "cohort": name,
                "k": k,
                **means[["ours", *peers.PEERS]],
                "best layer": f"{means[best]:.2f} {best}",
                "discover": f"k = {verdict.k}, p = {verdict.p_value:.2g}",
            }
        )
    show(f"ARI with published subtypes, mean of {subsamples} 80% subsamples", rows)


def scale() -> None:
    rows = []
    for n, features, limit in [
        (250, 10_000, 5000),
        (250, 100_000, 5000),
        (250, 100_000, 50_000),
        (2500, 10_000, 5000),
    ]:
        plans = {
            kind: Layer(kind, features // 2, features // 100)
            for kind in ("continuous", "counts")
        }
        layers = ro.simulate.cohort(n, layers=plans).cohort.layers

        def job(layers: dict = layers, limit: int = limit) -> object:
            return discover(ro.Cohort(layers), max_features=limit)

        size = sum(each.to_numpy().nbytes for each in layers.values())
        rows.append(
            {
                "patients": n,
                "features": features,
                "max_features": limit,
                "seconds": cpu_seconds(job),
                "peak / input": peak_bytes(job) / size,
            }
        )
    show("Building the cohort and running discover", rows)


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
    run_parts(
        scale,
        accuracy,
        real,
        choice_of_k,
        gaps,
        honesty,
        logrank,
        shared=(
            accuracy,
            real,
        ),
    )
