"""`discover` on real cohorts with and without known classes, and on simulations."""

from functools import partial
from unittest.mock import patch

import cohorts
import numpy as np
import pandas as pd
from measure import cpu_seconds, peak_bytes, publish, rate, run_parts, show
from scipy.cluster.hierarchy import cut_tree, linkage

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes import discover
from rare_omics.subtypes._consensus.majority_vote import agreement
from rare_omics.subtypes._grouping import merit, profiles, refinement, search
from rare_omics.subtypes._verdict.pipeline import Exploration, Settings, explore

# Seeds that played no part in the design of the method.
FRESH = 10_000
SIZES = (30, 60, 120, 250)
GRADES = ("supported", "candidate", "unsupported")
CONSTANTS = [
    (profiles, "DAMPING"),
    (profiles, "FEATURES"),
    (profiles, "RIDGE"),
    (refinement, "MARKERS"),
    (refinement, "SHRINKAGE"),
    (refinement, "RIDGE_WEIGHT"),
    (merit, "BEST"),
    (merit, "BALANCE"),
    (search, "CREDIT"),
]


def explored(cohort: ro.Cohort) -> Exploration:
    """What `discover` knows of a cohort, without the work of describing a fit."""
    return explore(cohort, None, None, Settings())


def ward(cohort: ro.Cohort, k: int) -> pd.Series:
    """Ward's method on each layer's 1,000 most variable features, layers alike."""
    tables = []
    for layer in cohort.layers:
        table = cohort.normalised(layer)
        table = table[table.var().nlargest(1000).index]
        table = (table - table.mean()).reindex(cohort.patients).fillna(0)
        tables.append(table / np.linalg.norm(table))
    labels = cut_tree(linkage(np.hstack(tables), "ward"), k).ravel()
    return pd.Series(labels, cohort.patients)


def _scored(name: str, cohort: ro.Cohort, classes: pd.Series) -> dict[str, object]:
    fits, k = [], classes.nunique()
    seconds = cpu_seconds(lambda: fits.append(discover(cohort)))
    (fit,), score = fits, partial(agreement, classes)
    row = {"cohort": name, "n": len(classes), "classes": k, "k": fit.k}
    row |= {"verdict": fit.verdict, "seconds": seconds}
    if k > 1:
        others = (labels for _, labels in fit.alternatives.items())
        row |= {
            "Ward": score(ward(cohort, k)),
            "given k": score(discover(cohort, k).labels),
            "own k": score(fit.labels),
            "best of three": max(map(score, [fit.labels, *others])),
        }
    return row


def _summary(name: str, part: pd.DataFrame) -> dict[str, object]:
    means = part[["given k", "own k", "best of three", "Ward"]].mean()
    return {
        "cohorts": f"{len(part)} {name}",
        **means.map("{:.2f}".format).replace("nan", ""),
        "right k": (part["k"] == part["classes"]).sum(),
        **{each: (part["verdict"] == each).sum() for each in GRADES},
    }


def _headline(known: dict, single: dict) -> list[dict[str, object]]:
    def grades(row: dict) -> str:
        return ", ".join(f"{row[each]} {each}" for each in GRADES)

    rows = [
        (
            "Agreement with known classes, given their number",
            known["given k"],
            known["Ward"],
        ),
        ("The same, choosing the number itself", known["own k"], ""),
        (f"Verdicts on {known['cohorts']}", grades(known), "none"),
        (f"Verdicts on {single['cohorts']}", grades(single), "none"),
    ]
    header = "real cohorts", "`discover`", "Ward's method"
    return [dict(zip(header, row, strict=True)) for row in rows]


def panel(subsamples: int = 5) -> None:
    whole = pd.DataFrame([_scored(*each) for each in cohorts.panel()])
    show("Real cohorts", whole.to_dict("records"))
    seeds = range(FRESH, FRESH + subsamples)
    parts = {
        "with known classes": whole[whole["classes"] > 1],
        "with one class": whole[whole["classes"] == 1],
        "subsets of 60": pd.DataFrame(
            [_scored(*each) for seed in seeds for each in cohorts.panel(seed)]
        ),
    }
    rows = [_summary(name, part) for name, part in parts.items()]
    show(f"The slowest took {whole['seconds'].max():.2f} s", rows)
    publish("docs/subtypes.md", "panel", rows)
    publish("README.md", "headline", _headline(*rows[:2]))


def constants() -> None:
    """Halve and double each constant, and choose among these without each cohort."""
    real = [each for each in cohorts.panel() if each[2].nunique() > 1]

    def scores() -> list[tuple[float, float]]:
        found = []
        for _, cohort, classes in real:
            each = explored(cohort)
            rankings, ids = each.rankings(range(2, 7)), cohort.patients[each.searched]
            sizes = classes.nunique(), each.count
            best = (pd.Series(rankings[k].labels[0], ids) for k in sizes)
            found.append(tuple(agreement(classes, labels) for labels in best))
        return found

    tried = {"defaults": scores()}
    for module, name in CONSTANTS:
        value = getattr(module, name)
        for factor in (0.5, 2):
            with patch.object(module, name, type(value)(factor * value)):
                tried[f"{name} x {factor}"] = scores()
    table = np.array(list(tried.values()))  # settings by cohorts by (given k, own k)
    without_each = table.sum(axis=(1, 2))[:, None] - table.sum(axis=2)
    left_out = table[without_each.argmax(axis=0), np.arange(len(real))].mean(axis=0)
    means = dict(zip(tried, table.mean(axis=1), strict=True))
    rows = [
        {"setting": name, "given k": given, "own k": own}
        for name, (given, own) in (means | {"chosen without it": left_out}).items()
    ]
    show("Mean ARI on the cohorts with known classes", rows)


def planted(draws: int = 20) -> None:
    rows = []
    for name, settings in cohorts.SETTINGS.items():
        found = []
        for seed in range(FRESH, FRESH + draws):
            cohort, truth, _ = ro.simulate.cohort(**settings, random_state=seed)
            fit, given = discover(cohort), discover(cohort, settings["k"])
            found.append(
                {
                    "given k": agreement(truth, given.labels),
                    "own k": agreement(truth, fit.labels),
                    "right k": fit.k == settings["k"],
                    "k > 1": fit.k > 1,
                    "supported": fit.verdict == "supported",
                }
            )
        rows.append({"setting": name, **pd.DataFrame(found).mean()})
    show(f"Planted subtypes, mean of {draws} draws", rows)


def nulls(draws: int = 100) -> None:
    print(f"\nk > 1 in {draws} cohorts of {SIZES} patients without subtypes")
    for place, (name, settings) in enumerate(cohorts.NULLS.items()):
        claims = 0
        for seed in FRESH + place * draws + np.arange(draws):
            n = SIZES[seed % len(SIZES)]
            cohort = ro.simulate.cohort(n, 1, **settings, random_state=seed).cohort
            claims += explored(cohort).test().significant
        print(f"{name:>22}  {rate(claims, draws)}", flush=True)


def saturating(draws: int = 40) -> None:
    rows = []
    for setting in cohorts.SATURATING:
        verdicts = [
            discover(cohorts.saturating(SIZES[each // 2 % 4], *setting, each)).verdict
            for each in range(FRESH, FRESH + draws)
        ]
        counts = {name: verdicts.count(name) for name in ("supported", "candidate")}
        rows.append({"slope, stagger, shape": setting} | counts)
    show(f"Verdicts on {draws} saturating gradients", rows)


def scale() -> None:
    rows = []
    for n, features in [(250, 10_000), (250, 100_000), (2500, 10_000)]:
        plans = {
            kind: Layer(kind, features // 2, features // 100)
            for kind in ("continuous", "counts")
        }
        layers = ro.simulate.cohort(n, layers=plans).cohort.layers

        def job(layers: dict = layers) -> object:
            return discover(ro.Cohort(layers))

        size = sum(each.to_numpy().nbytes for each in layers.values())
        row = {"patients": n, "features": features, "seconds": cpu_seconds(job)}
        rows.append(row | {"peak / input": peak_bytes(job) / size})
    show("Building the cohort and running discover", rows)


if __name__ == "__main__":
    real = panel, constants
    run_parts(*real, planted, nulls, saturating, scale, shared=real)
