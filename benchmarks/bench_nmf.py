"""The NMF methods and SNF: accuracy, the choice of k, the solver, and large cohorts."""

from functools import partial

import cohorts
import numpy as np
import pandas as pd
import peers
from bench_subtypes import FRESH, agreement
from measure import (
    SHARED,
    cpu_seconds,
    first_and_warm,
    peak_bytes,
    rate,
    run_parts,
    show,
)

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes import inmf, intnmf, jnmf, snf
from rare_omics.subtypes._nmf.shared_steps import cross_validate
from rare_omics.subtypes._nmf.solver import Matrix, factorise

METHODS = {each.__name__: each for each in (intnmf, jnmf, inmf, snf)}
VARIANTS = METHODS | {
    "intnmf, no focus": partial(intnmf, focus=False),
    "intnmf, textbook": partial(intnmf, focus=False, scaling="range", assign="largest"),
    "snf, no rounds": partial(snf, rounds=0),
    "snf, no focus": partial(snf, focus=False),
}
SETTINGS = cohorts.SETTINGS | {
    "40% lack a layer": cohorts.SETTINGS["mid150"] | dict(missing=0.4),
    "private block": dict(layers={"a": Layer(), "b": Layer(), "c": Layer(block=25)}),
}
# CPU seconds of IntNMF 1.3.0 for one fit, recorded on another machine.
INTNMF = {"acc": 6.49, "gbm": 8.96, "rare80": 11.51, "mid150": 25.39, "review240": 10.7}


def drawn(settings: dict, draws: int) -> list[ro.simulate.Simulation]:
    seeds = range(FRESH, FRESH + draws)
    return [ro.simulate.cohort(**settings, random_state=each) for each in seeds]


def scores(cohort: ro.Cohort, truth: pd.Series) -> pd.Series:
    k = truth.nunique()
    labels = {name: method(cohort, k).labels for name, method in VARIANTS.items()}
    labels["snfpy"] = pd.Series(peers.snfpy(cohort, k), cohort.patients)
    return pd.Series({name: agreement(truth, each) for name, each in labels.items()})


def accuracy(draws: int = 10) -> None:
    """ARI given k, on the planted cohorts, on fresh draws and on real cohorts."""
    tables = {
        "Planted": {
            name: scores(*cohorts.planted(name)[:2]) for name in cohorts.PLANTED
        },
        f"Means of {draws} fresh draws": {
            name: sum(scores(*each[:2]) for each in drawn(settings, draws)) / draws
            for name, settings in SETTINGS.items()
        },
        "Published subtypes": {
            name: scores(*cohorts.real(name)) for name in cohorts.REAL
        },
    }
    for title, columns in tables.items():
        table = pd.DataFrame(columns).assign(mean=lambda each: each.mean(axis=1))
        show(title, table.round(2).reset_index().to_dict("records"))


def choice_of_k(draws: int = 10) -> None:
    """With k=None: is k right, and is anything found where the method separates?"""
    rows = []
    for name, settings in cohorts.SETTINGS.items():
        for cohort, truth, _ in drawn(settings, draws):
            for label, method in METHODS.items():
                fit = method(cohort, **{"repeats": 2} if method is intnmf else {})
                given = fit if fit.k == settings["k"] else method(cohort, settings["k"])
                picks = {label: fit.k}
                for column in fit.details.table.filter(["cpi", "eigengap"]):
                    picks[column] = (
                        fit.details.table[column].idxmax() if fit.k > 1 else 1
                    )
                good = agreement(truth, given.labels) > 0.7
                for key, k in picks.items():
                    rows.append((name, key, k == settings["k"], good, good and k > 1))
    table = pd.DataFrame(rows, columns=["setting", "by", "right", "separated", "found"])
    totals = table.groupby(["by", "setting"]).sum().reset_index()
    show(f"Counts in {draws} fresh draws", totals.to_dict("records"))


def honesty(draws: int = 2) -> None:
    """The test is that of `discover`, which bench_subtypes measures at length."""
    rows = []
    for name, method in METHODS.items():
        claims = [
            method(each.cohort).k > 1
            for settings in cohorts.NULLS.values()
            for each in drawn(settings | dict(n=60, k=1), draws)
        ]
        rows.append({"method": name, "claimed": rate(sum(claims), len(claims))})
    show(f"{len(claims)} cohorts without subtypes", rows)


def help_page_layers(name: str) -> list[Matrix]:
    """The layers as IntNMF was given them."""
    real = name in ("acc", "gbm")
    folder = SHARED / ("expected/icluster/inputs" if real else "data/planted") / name
    layers = []
    for path in sorted(folder.glob("*.tsv.gz")):
        values = pd.read_csv(path, sep="\t", index_col=0).to_numpy(float)
        values = values - min(values.min(), 0)
        layers.append(Matrix(np.arange(len(values)), values / values.max()))
    return layers


def nmf_speed() -> None:
    """The solver alone, on IntNMF's input, with 30 starts."""
    rows = []
    for name, recorded in INTNMF.items():
        double, k = help_page_layers(name), 4 if name == "mid150" else 3
        single = [Matrix(rows, values.astype(np.float32)) for rows, values in double]
        row: dict[str, object] = {"cohort": name}
        for label, layers, tolerance in (
            ("exact", double, 1e-9),
            ("default", single, 1e-6),
        ):
            fit = partial(factorise, layers, k, tolerance=tolerance)
            seconds = first_and_warm(lambda fit=fit: fit(np.random.default_rng(0)))[1]
            found = fit(np.random.default_rng(0))
            fitted = found.shared @ np.hstack(found.loadings)
            root = np.linalg.norm(np.hstack([x for _, x in double]) - fitted)
            row |= {label: seconds, f"{label} ratio": recorded / seconds}
            row[f"{label} root F"] = f"{root:.6f}"
        # One of the index's 30 deals, for k = 2 to 8: 70 fits of 2,100.
        ranks, rng = {each: each for each in range(2, 9)}, np.random.default_rng(0)
        deal = partial(cross_validate, single, ranks, None, "largest", rng)
        search = 30 * first_and_warm(deal, 2)[1]
        rows.append(row | {"search": search, "search ratio": 70 * recorded / search})
    show("Seconds, and times faster than IntNMF", rows)


def scale() -> None:
    """2,000 patients, with the 3,000 features of review240 and some layers missing."""
    settings = cohorts.SETTINGS["review240"] | dict(n=2000, missing=0.2)
    cohort, rows = drawn(settings, 1)[0].cohort, []
    for name, method in METHODS.items():
        peaks: list[int] = []
        job = partial(peak_bytes, partial(method, cohort, 3))
        seconds = cpu_seconds(lambda job=job, peaks=peaks: peaks.append(job()))
        rows.append({"method": name, "seconds": seconds, "peak MB": peaks[0] / 1e6})
    show("2,000 patients, k = 3", rows)


if __name__ == "__main__":
    run_parts(
        accuracy,
        choice_of_k,
        honesty,
        nmf_speed,
        scale,
        shared=(
            accuracy,
            nmf_speed,
        ),
    )
