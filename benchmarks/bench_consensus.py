"""Accuracy, error rates and memory of consensus clustering, COCA and iSubGen."""

import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import cohorts
import numpy as np
import pandas as pd
from measure import cpu_seconds, first_and_warm, rate, run_parts, show
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes import coca, consensus, isubgen

FRESH = 5000  # seeds from here on played no part in the design
METHODS = {"consensus": consensus, "coca": coca, "isubgen": isubgen}
PEERS = {
    "consensus": "ConsensusClusterPlus",
    "coca": "COCA",
    "isubgen": "iSubGen, PCA features",
}
VARIANTS = {
    "consensus, features": partial(consensus, space="features"),
    "consensus, textbook": partial(
        consensus, space="features", clusterer="hierarchical", metric="pearson"
    ),
    "isubgen, PCA": partial(isubgen, reduction="pca"),
    "isubgen, autoencoder": partial(isubgen, reduction="autoencoder"),
    "isubgen, published": partial(
        isubgen, reduction="pca", doubled_origin=True, clustering="published"
    ),
}


def ari(truth: pd.Series, fit: ro.subtypes.Subtypes) -> float:
    both = truth.index.intersection(fit.labels.index)
    return adjusted_rand_score(truth[both], fit.labels[both])


def recorded(column: str) -> pd.Series:
    return cohorts.read("planted/peer_scores.tsv").set_index("method", append=True)[
        column
    ]


def accuracy() -> None:
    planted = {name: cohorts.planted(name)[:2] for name in cohorts.PLANTED}
    rows, peers = [], recorded("ari")
    for label, method in (METHODS | VARIANTS).items():
        scores = {
            name: ari(truth, method(cohort, truth.nunique()))
            for name, (cohort, truth) in planted.items()
        }
        peer = peers[:, PEERS[label.split(",")[0]]].mean()
        mean = np.mean(list(scores.values()))
        rows.append({"method": label, **scores, "mean": mean, "peer": peer})
    show("ARI given k on the planted cohorts", rows)


def fresh(draws: int = 10) -> None:
    rows = []
    for label, method in METHODS.items():
        for name, settings in cohorts.SETTINGS.items():
            scores, ks, k = np.zeros(draws), np.zeros(draws), settings["k"]
            for draw in range(draws):
                cohort, truth, _ = ro.simulate.cohort(
                    **settings, random_state=FRESH + draw
                )
                scores[draw], ks[draw] = ari(truth, method(cohort, k)), method(cohort).k
            clear = scores > 0.7
            rows.append(
                {
                    "method": label,
                    "setting": name,
                    "ARI": scores.mean(),
                    "found if ARI > 0.7": f"{(ks[clear] > 1).sum()}/{clear.sum()}",
                    "right k": (ks == k).sum(),
                    "too few": (ks < k).sum(),
                    "too many": (ks > k).sum(),
                }
            )
    show(f"{draws} fresh draws of each setting", rows)


def honesty(draws: int = 1) -> None:
    rows, seeds = [], iter(range(FRESH, FRESH + 10**6))
    for label, method in METHODS.items():
        claims = [
            method(ro.simulate.cohort(60, 1, **null, random_state=next(seeds)).cohort).k
            > 1
            for null in draws * list(cohorts.NULLS.values())
        ]
        rows.append({"method": label, "claimed": rate(sum(claims), len(claims))})
    show(f"Subtypes claimed in {len(claims)} cohorts without any", rows)


def real() -> None:
    rows = []
    for name in cohorts.REAL:
        cohort, truth = cohorts.real(name)
        fits = {label: each(cohort, truth.nunique()) for label, each in METHODS.items()}
        rows.append(
            {"cohort": name} | {label: ari(truth, fits[label]) for label in fits}
        )
    show("ARI with the published subtypes, given k", rows)


def similarity() -> None:
    """iSubGen's first step, on the cohorts on which the package was timed."""
    rows = []
    for name in cohorts.PLANTED:
        cohort = cohorts.planted(name)[0]
        layers = {key: (x - x.mean()) / x.std() for key, x in cohort.layers.items()}
        steps = ro.subtypes.integrative_similarity, ro.subtypes.consensus_similarity
        warm = {f.__name__: first_and_warm(partial(f, layers))[1] for f in steps}
        rows.append({"cohort": name} | warm)
    show("CPU seconds", rows)


def _large(label: str, n: int) -> dict[str, object]:
    layers = {
        "rna": Layer("counts", 2000, 60),
        "methylation": Layer("continuous", 2000, 60),
        "mutation": Layer("binary", 200, 12),
    }
    cohort, truth, _ = ro.simulate.cohort(n, layers=layers, missing=0.2)
    fits = []
    seconds = cpu_seconds(lambda: fits.append(METHODS[label](cohort)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    found = {"k": fits[0].k, "ARI": ari(truth, fits[0])}
    return {"method": label, "n": n, "seconds": seconds, "GB": peak} | found


def scale() -> None:
    """Each run has a process of its own, so that its peak is its own."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [
            pool.submit(_large, label, n).result()
            for label in METHODS
            for n in (200, 2000)
        ]
    show("k=None on 4,200 features, a fifth lacking a layer: whole process", rows)


if __name__ == "__main__":
    run_parts(
        similarity,
        accuracy,
        real,
        fresh,
        honesty,
        scale,
        shared=(
            similarity,
            accuracy,
            real,
        ),
    )
