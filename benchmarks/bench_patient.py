"""Held-out patients of real cohorts: what does `ro.patient.profile` say of them?

python benchmarks/bench_patient.py [held_out strangers planted null speed]
"""

import time
import warnings

import numpy as np
import pandas as pd
from bench_quality import cohorts, compendium
from measure import run_parts, show
from scipy.special import ndtr, stdtrit

import rare_omics as ro
from rare_omics.patient.outliers import against_cohort, residuals
from rare_omics.patient.page import ROWS
from rare_omics.patient.placement import fit_covariates, unseen_model
from rare_omics.patient.resemblance import resemblance
from rare_omics.patient.sample import separate


def some(cohort: ro.Cohort, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(cohort.patients)[:count]


def genome_wide() -> dict[str, ro.Cohort]:
    counts, samples = compendium()
    tumours = samples["cohort"].where(samples["group"] == "tumor")
    found = {
        e: ro.Cohort({"rna": counts[tumours == e]}) for e in ("KICH", "READ", "CHOL")
    }
    return found | {"leukaemia": ro.datasets.leukaemia()}


def held_out(count: int = 20) -> None:
    """Members, each against a model without them."""
    rows = []
    for name, (cohort, _) in cohorts().items():
        fit = ro.subtypes.discover(cohort)
        for patient in some(cohort, count):
            others, own = separate(cohort, patient)
            model, groups = unseen_model(fit, others, fit_covariates(fit, cohort))
            problems = resemblance(model, others, own)["problem"]
            row = {"cohort": name, "atypical": any(problems)}
            if fit.k > 1 and not row["atypical"]:
                chances = model.probabilities(own).iloc[0].set_axis(groups)
                row["own group"] = float(chances.idxmax() == fit.labels[patient])
                row["probability"] = chances.max()
            rows += [row] * bool(len(problems))
    table = pd.DataFrame(rows)
    show("Held out", table.groupby("cohort").mean().reset_index().to_dict("records"))
    print(len(table), "patients", table.mean(numeric_only=True).round(3).to_dict())


def strangers(count: int = 5) -> None:
    """Samples of other tissues, on the genes of a cohort of the panel."""
    (counts, samples), rows = compendium(), []
    for name, cancers in {
        "kich_classic": ["KICH"],
        "colorectal_tcga": ["READ", "COAD"],
        "acc_tcga": [],
    }.items():
        rna = cohorts()[name][0].layers["rna"]
        rna = rna.loc[:, rna.columns.isin(counts.columns)]
        cohort = ro.Cohort({"rna": rna})
        fit, same = ro.subtypes.discover(cohort), samples["cohort"].isin(cancers)
        normal = same & (samples["group"] != "tumor")
        for what, guests in {
            "another organ": ~same,
            "normal, same organ": normal,
        }.items():
            chosen = counts[guests].sample(4 * count * guests.any(), random_state=0)
            found = [
                not ro.patient.profile(cohort, sample, fit).typical
                for _, sample in chosen[rna.columns].iterrows()
            ]
            rows += [
                {"cohort": name, "what": what, "n": len(found), "refused": sum(found)}
            ] * any(guests)
    show("Samples that do not belong", rows)


def _ceiling(table: pd.DataFrame, genes: pd.Index) -> float:
    """The power of a t-test at this false discovery rate, were the residuals normal."""
    table = table.loc[:, table.std() > 0]
    left = residuals(table.to_numpy(), table.to_numpy()[0])[:-1]
    bar = -stdtrit(len(table), 0.025 / table.shape[1])
    return ndtr(3 / left.std(axis=0)[table.columns.isin(genes)] - bar).mean()


def _planted(cohort: ro.Cohort, count: int) -> dict[str, float]:
    """One gene in 500 of each held-out patient is raised, or lowered, eightfold."""
    layer, rng, rows = next(iter(cohort.layers)), np.random.default_rng(0), []
    table, counts = cohort.layers[layer], cohort.kinds[layer] == "counts"
    unlogged = counts or cohort.kinds[layer] == "abundance"
    expressed = table.columns[table.median() >= 20] if unlogged else table.columns
    cohort = cohort.subset(table.index, layer)
    spread, steady = cohort.normalised(layer).std(), []
    size = table.shape[1] // 500 + 1
    for patient in some(cohort, max(count, 200 // size)):
        others, own = separate(cohort, patient)
        plain = against_cohort(others, own)
        row = {
            "outliers": plain["outlier"].sum(),
            "any outlier": plain["outlier"].any(),
            "exceptional": plain["exceptional"].any(),
        }
        for name, step in (("raised", 3), ("lowered", -3)):
            sample, genes = (
                table.loc[patient].copy(),
                rng.choice(expressed, size, False),
            )
            changed = sample[genes] * 2.0**step if unlogged else sample[genes] + step
            sample[genes] = changed.round() if counts else changed
            found = against_cohort(others, separate(cohort, sample)[1]).loc[layer]
            # Each is judged as if it were alone: together they would lower the bar.
            bar = 0.05 * ((plain["q"] < 0.05).sum() + 1) / len(plain)
            hits = (found["outlier"] & (found["p"] < bar)).reindex(
                genes, fill_value=False
            )
            row[name] = hits.mean()
            twelfth = plain["p"].iloc[ROWS - 1]
            shown = hits | (found["p"].reindex(genes) < twelfth)
            row |= {"raised, on the page": shown.mean()} if step > 0 else {}
            steady += list(hits[spread[genes] < 0.5]) * (step > 0)
        rows.append(row)
    found = pd.DataFrame(rows).assign(steady=pd.Series(steady, dtype=float).mean())
    sizes = dict(zip(["n", "genes"], table.shape, strict=True))
    found["ceiling"] = _ceiling(cohort.normalised(layer), expressed)
    return sizes | found.mean().to_dict() | {"outliers": found["outliers"].median()}


def planted(count: int = 20) -> None:
    """The panel keeps only each cohort's most variable genes."""
    panel = (
        "acc_tcga colorectal_tcga kich_classic medullo_cavalli all_chiaretti".split()
    )
    chosen = genome_wide() | {name: cohorts()[name][0] for name in panel}
    chosen["bundled ACC"] = ro.datasets.acc().subset(layers="rna")
    rows = [{"cohort": name} | _planted(each, count) for name, each in chosen.items()]
    show("Eightfold changes found, and the outliers of untouched patients", rows)


def null(count: int = 100, genes: int = 2000) -> None:
    """Without outliers, the false discovery rate is the share of patients with any."""
    rows, rng = [], np.random.default_rng(0)
    for n, kind, spread in [
        *((n, "continuous", 0.4) for n in (20, 60)),
        *((n, "counts", spread) for n in (20, 60) for spread in (0.3, 0.7)),
    ]:
        shared = rng.normal(size=(n + count, 5)) @ rng.normal(0, 0.2, (5, genes))
        means = rng.normal(5, 2, genes) + shared
        spreads = spread * rng.lognormal(0, 0.3, genes)
        if kind == "counts":
            means = np.exp(rng.normal(0, 0.3, (n + count, 1)) + means)
            values = rng.poisson(rng.gamma(spreads**-2, means * spreads**2))
        else:
            values = rng.normal(means, spreads)
        table = pd.DataFrame(values).add_prefix("G").rename("P{}".format)
        cohort = ro.Cohort({"rna": table[:n]}, {"rna": kind})
        false = [
            against_cohort(*separate(cohort, sample))["outlier"].any()
            for _, sample in table[n:].iterrows()
        ]
        rows.append({"n": n, "kind": kind, "spread": spread, "rate": np.mean(false)})
    show("Simulated patients with a false outlier", rows)


def speed() -> None:
    """CPU seconds for a member's page, once the cohort is fitted."""
    chosen = {name: cohorts()[name][0] for name in ("acc_tcga", "pcpg_tcga")}
    rows = []
    for name, cohort in (chosen | genome_wide()).items():
        fit, start = ro.subtypes.discover(cohort), time.process_time()
        assert ro.patient.profile(cohort, cohort.patients[1], fit).page.html
        rows.append({"cohort": name, "seconds": time.process_time() - start})
    show("One page", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ro.InputWarning)
    real = (held_out, strangers, planted, speed)
    run_parts(*real, null, shared=real)
