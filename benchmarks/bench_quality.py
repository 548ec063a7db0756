"""Faults planted in real cohorts: how many does `ro.quality.check` find?

python benchmarks/bench_quality.py [untouched swaps duplicates foreign ...]
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from cohorts import DATA, panel, read
from measure import first_and_warm, run_parts, show
from scipy.optimize import curve_fit
from scipy.special import expit

import rare_omics as ro

TISSUE = "foreign or normal tissue"
GENOME_WIDE = [
    ("acc_tcga", "rna", "mirna"),
    ("pcpg_tcga", "lincrna", "mirna"),
    ("pcpg_kinase", "lincrna", "mirna"),
    ("medullo_cavalli", "expression", "methylation"),
    ("breast_tcga", "expression", "methylation"),
    ("breast_tcga", "expression", "mirna"),
]
PANELS = [
    ("thyroid_tcga", "rna", "protein"),
    ("kich_classic", "rna", "protein"),
    ("breast_tcga", "expression", "protein"),
    ("sarc_tcga", "repeats", "protein"),
    ("acc_tcga", "rna", "arms"),
    ("uvm_tcga", "mirna", "copy_number"),
]


@cache
def cohorts() -> dict[str, tuple[ro.Cohort, pd.Series]]:
    return {name: (cohort, classes) for name, cohort, classes in panel()}


@cache
def compendium() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genome-wide counts of tumours and normal tissues, and what each sample is."""
    counts = pd.read_parquet(DATA / "gtex_tcga_counts/counts.parquet")
    counts = counts.set_index("sample") if "sample" in counts else counts
    samples = read("gtex_tcga_counts/samples.tsv.gz").loc[counts.index]
    names = [f"S{number}" for number in range(len(counts))]  # barcodes tell the tissue
    return counts.set_axis(names), samples.set_axis(names)


def named(result: ro.quality.SampleCheck, *problems: str) -> set:
    return set(result.table["patient"][result.table["problem"].isin(problems)])


def measured(cohort: ro.Cohort) -> list[str]:
    return [
        name
        for name, kind in cohort.kinds.items()
        if kind not in ("binary", "categorical") and name != "copy_number"
    ]


def untouched() -> None:
    """Findings in the cohorts as they are. Some will be real faults."""
    rows = []
    for name, (cohort, _) in cohorts().items():
        found = ro.quality.check(cohort)
        row = {"cohort": name, "n": len(cohort.patients), "flagged": len(found.flagged)}
        problems = found.table.dropna(subset="patient")["problem"].value_counts()
        rows.append(row | {"problems": problems.to_dict()})
    show("Untouched cohorts", rows)
    table = pd.DataFrame(rows)
    print(f"{table['flagged'].sum()} of {table['n'].sum()} patients were flagged.")


def swaps(trials: int = 10) -> None:
    """Two pairs are exchanged in one layer, with only two layers and with them all."""
    rows = []
    for name, first, second in GENOME_WIDE + PANELS:
        whole, rng = cohorts()[name][0], np.random.default_rng(0)
        row = {"cohort": name, "layers": f"{first}, {second}"}
        for setting, base in (
            ("two", whole.subset(layers=[first, second])),
            ("all", whole),
        ):
            both = base.layers[first].index.intersection(base.layers[second].index)
            counts = np.zeros(4)
            for trial in range(trials):
                a, b, c, d = rng.choice(both, 4, replace=False)
                partners, layer = {a: b, b: a, c: d, d: c}, (first, second)[trial % 2]
                table = base.layers[layer].rename(index=partners)
                found = ro.quality.check(
                    base.with_layer(layer, table, base.kinds[layer])
                )
                hits = found.table[found.table["patient"].isin(partners)]
                hits = hits[hits["problem"].isin(["swap", "mismatch"])]
                right = hits["partner"] == hits["patient"].map(partners)
                others = len(found.flagged.difference(list(partners)))
                counts += len(hits), right.sum(), (hits["layer"] == layer).sum(), others
            counts /= trials * np.array([4, 4, 4, len(base.patients) - 4])
            names = [f"{setting}: found", "partner", "layer", "others"]
            row |= {
                f"{n}{' ' * (setting == 'all')}": c
                for n, c in zip(names, counts, strict=True)
            }
        rows.append(row)
    show("Swaps between RNA and a genome-wide layer", rows[: len(GENOME_WIDE)])
    show("Swaps with a protein panel or copy number", rows[len(GENOME_WIDE) :])


def duplicates() -> None:
    """A sample is replaced by another, with noise in proportion to each feature's."""
    rows, rng = [], np.random.default_rng(0)
    for noise in (0, 0.1, 0.3, 0.5):
        hits = []
        for whole, _ in cohorts().values():
            for layer in measured(whole):
                table, kind = whole.layers[layer].astype(float), whole.kinds[layer]
                copy, source = rng.choice(table.index, 2, replace=False)
                logged = kind in ("counts", "abundance")
                values = np.log(table + 0.5) if logged else table
                new = rng.normal(values.loc[source], noise * values.std())
                new = (np.exp(new) - 0.5).clip(0) if logged else new
                new = new.round() if logged else new
                table.loc[copy] = new.clip(0, 1) if kind == "proportion" else new
                found = ro.quality.check(ro.Cohort({layer: table}, {layer: kind}))
                hits.append({copy, source} <= named(found, "duplicate"))
        rows.append({"noise (SD)": noise, "layers": len(hits), "found": np.mean(hits)})
    show("Duplicates", rows)


def _guests() -> Iterator[tuple[str, str, pd.DataFrame, pd.DataFrame, str]]:
    """What is planted, in which cohort, the hosts, the guests and their kind."""
    layers = {
        (name, layer): (cohort.layers[layer], cohort.kinds[layer])
        for name, (cohort, _) in cohorts().items()
        for layer in measured(cohort)
        if (layer, cohort.kinds[layer]) == ("rna", "counts") or layer == "mirna"
    }
    same = [{"colorectal_tcga", "normal_bowel"}, {"kich_classic", "normal_kidney"}]
    for (name, layer), (hosts, kind) in layers.items():
        for (other, its_layer), (guests, its_kind) in layers.items():
            pair = {name, other}
            if (layer, kind) == (its_layer, its_kind) and name[:4] + name[-4:] != other[
                :4
            ] + other[-4:]:
                if pair not in [*same, {"pcpg_tcga", "pcpg_kinase"}]:
                    yield "another organ", name, hosts, guests, kind
    counts, samples = compendium()
    for cancer, name in (
        ("KICH", "kich_classic"),
        ("READ", "colorectal_tcga"),
        ("CHOL", ""),
    ):
        own, tumour = samples["cohort"] == cancer, samples["group"] == "tumor"
        others = ~own & ~((samples["cohort"] == "COAD") & (cancer == "READ"))
        for hosts in [
            counts[own & tumour],
            *[layers[name, "rna"][0] for _ in name[:1]],
        ]:
            for _ in range(3):
                yield (
                    "normal, same organ",
                    cancer,
                    hosts,
                    counts[own & ~tumour],
                    "counts",
                )
                yield "another organ", cancer, hosts, counts[others], "counts"


def _planted(size: int | None) -> pd.DataFrame:
    """The tissue score of every host and guest."""
    rows, rng = [], np.random.default_rng(0)
    for what, name, hosts, guests, kind in _guests():
        genes = hosts.columns.intersection(guests.columns)
        for count in (1, 3)[: 1 + (size is None)] if len(genes) >= 100 else ():
            some = hosts if size is None else hosts.sample(size, random_state=rng)
            new = guests.sample(count, random_state=rng)[genes]
            new.index = [f"guest {number}" for number in range(count)]
            table = pd.concat([some[genes], new])
            scores = ro.quality.check(ro.Cohort({"rna": table}, {"rna": kind})).scores
            scores = scores["tissue", "rna"].rename("score").to_frame()
            guest = scores.index.isin(new.index)
            rows.append(scores.assign(what=what, cohort=name, count=count, guest=guest))
    return pd.concat(rows)


def foreign() -> None:
    """Samples of other cohorts are added, on the features that the two share."""
    for size in (None, 20, 10):
        table = _planted(size)
        flagged = (table["score"] > 1).groupby(
            [table[e] for e in ("guest", "what", "count")]
        )
        rows = flagged.agg(["size", "mean"]).reset_index().to_dict("records")
        show(f"Foreign tissue among {size or 'all'} hosts", rows)
        if size is None:
            _leave_cohorts_out(table)


def _leave_cohorts_out(table: pd.DataFrame) -> None:
    """Set the threshold without a cohort, to flag 1% of hosts, and try it there."""
    rows = []
    for name, own in table.groupby("cohort"):
        rest = table[(table["cohort"] != name) & ~table["guest"]]
        threshold = rest["score"].quantile(0.99)
        rates = (own["score"] > threshold).groupby(own["guest"]).mean()
        rows.append({"cohort": name, "threshold": threshold, "found": rates[True]})
        rows[-1]["hosts flagged"] = rates[False]
    show("With the threshold set on the other cohorts", rows)
    print(pd.DataFrame(rows).mean(numeric_only=True).round(3).to_string())


def small_subtypes() -> None:
    """Each known class in turn is cut down to five patients."""
    rows, rng = [], np.random.default_rng(0)
    for whole, classes in cohorts().values():
        for label, size in classes.value_counts().items():
            if size >= 5 and len(classes) - size >= 25:
                five = rng.choice(classes.index[classes == label], 5, replace=False)
                kept = whole.subset([*five, *classes.index[classes != label]])
                found = named(ro.quality.check(kept), TISSUE) & set(five)
                anyway = found and found & named(ro.quality.check(whole), TISSUE)
                rows.append({"foreign": len(found), "in the whole class": len(anyway)})
    counts = pd.DataFrame(rows).value_counts().rename("subtypes").reset_index()
    show("Of five patients, those called foreign", counts.to_dict("records"))


def sex() -> None:
    """One recorded sex in ten is changed, in genome-wide RNA without XIST."""
    counts, samples = compendium()
    recorded = read("tcga_clinical/patients.tsv.gz")["gender"].dropna()
    rows, rng = [], np.random.default_rng(0)
    for cancer in ("KICH", "CHOL", "READ"):
        own = samples[(samples["cohort"] == cancer) & (samples["group"] == "tumor")]
        truth = own["donor"].map(recorded).dropna().str.lower()
        wrong = pd.Series(rng.permutation(len(truth)) < len(truth) / 10, truth.index)
        sheet = truth.mask(wrong, truth.map({"male": "female", "female": "male"}))
        cohort = ro.Cohort(
            {"rna": counts.loc[truth.index]}, clinical=sheet.to_frame("sex")
        )
        found = wrong.index.isin(named(ro.quality.check(cohort), "sex mismatch"))
        rows.append(
            {"cohort": cancer, "changed": wrong.sum(), "found": found[wrong].sum()}
        )
        rows[-1] |= {"others": (~wrong).sum(), "flagged": found[~wrong].sum()}
    show("Recorded sex", rows)


def purity() -> None:
    """Agreement with Aran et al. (2015), and the curve's constants."""
    known = read("tcga_clinical/purity.tsv.gz")
    known = known[known.index.str.endswith("-01") & ~known.index.duplicated()]
    known.index = known.index.str[:12]
    counts, samples = compendium()
    tables = {"ACC": cohorts()["acc_tcga"][0]}
    for cancer in ("KICH", "READ"):
        own = (samples["cohort"] == cancer) & (samples["group"] == "tumor")
        tables[cancer] = counts[own].set_axis(samples["donor"][own])
    for name in ("kich_classic", "colorectal_tcga", "thyroid_tcga"):
        tables[name] = cohorts()[name][0]
    tables["21 cancers"] = ro.reference.tissue_medians().tumors
    known = pd.concat([known, known.groupby("cancer_type").median()])
    rows, points = [], []
    for name, data in tables.items():
        found = ro.quality.purity(data)
        both = found.table.join(known).dropna(subset="ESTIMATE")
        rows.append({"cohort": name, "n": len(both), "markers": found.notes[0][6:-14]})
        rows[-1] |= both[["ESTIMATE", "CPE"]].corrwith(both["purity"]).to_dict()
        error = both["purity"] - both["ESTIMATE"]
        rows[-1] |= {"bias": error.mean(), "error": error.abs().mean()}
        points += [both.assign(weight=len(both) ** -0.5)] * found.calibrated
    show("Purity", rows)
    both = pd.concat(points)
    score = both[["immune", "stromal"]] @ [2 / 3, 1 / 3]
    constants = curve_fit(
        lambda x, a, b: expit(a - b * x),
        score,
        both["ESTIMATE"],
        sigma=1 / both["weight"],
    )[0]
    print("Best intercept and slope:", constants.round(2))


def speed() -> None:
    """CPU seconds for a new cohort, with its normalisation."""
    rows, layer = [], ro.simulate.Layer
    sizes = {"rna": layer("counts", 20_000), "methylation": layer("proportion", 25_000)}
    sizes |= {"mirna": layer("counts", 800), "mutations": layer("binary", 3000)}
    for n in (250, 2500):
        cohort = ro.simulate.cohort(n=n, layers=sizes).cohort
        first, again = first_and_warm(lambda c=cohort: ro.quality.check(c), repeats=1)
        rows.append({"patients": n, "first call": first, "again": again})
    show("Four layers of 49,000 features", rows)


if __name__ == "__main__":
    real = (untouched, swaps, duplicates, foreign, small_subtypes, sex, purity)
    run_parts(*real, speed, shared=real)
