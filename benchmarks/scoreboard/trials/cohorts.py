"""Cohorts that several topics' trials share. Planted effects shrink as n grows."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
from measure import SHARED

import rare_omics as ro
from scoreboard.inputs import clinical, named


def cohort(n, rng, genes=500, risk=0.0):
    """Heavy-tailed genes, and clinical variables of which age is prognostic."""
    x = named(rng.standard_t(5, (n, genes)))
    age = rng.normal(size=n)
    sheet = pd.DataFrame(clinical(x.index, rng, 0.9 + 0.5 * age + risk))
    return SimpleNamespace(x=x, sheet=sheet.assign(age=age))


def as_cohort(drawn):
    kept = drawn.sheet[["time", "event", "age"]]
    return ro.Cohort({"x": drawn.x}, clinical=kept, time="time", event="event")


def two_groups(n, rng, planted, genes=500):
    """A tenth of the genes differ between the groups."""
    drawn = cohort(n, rng, genes)
    drawn.true, drawn.effect = drawn.x.columns[: genes // 10], 8 / n**0.5
    drawn.x[drawn.true] += planted * drawn.effect * drawn.sheet[["groups"]].to_numpy()
    return drawn


def thinned(counts, rng, planted):
    """Two alternating groups. Each loses reads from a twentieth of the genes."""
    groups = np.arange(len(counts)) % 2
    expressed = counts.columns[counts.median() >= 50]
    true = rng.choice(expressed, counts.shape[1] // 10, replace=False)
    thin_in, size = np.arange(len(true)) % 2, 5 / len(counts) ** 0.5
    kept = 2.0 ** (-planted * size * (groups[:, None] == thin_in))
    counts = counts.copy()
    counts[true] = rng.binomial(counts[true], kept)
    groups, effect = pd.Series(groups, counts.index), size * (1 - 2 * thin_in)
    return SimpleNamespace(x=counts, groups=groups, true=true, effect=effect)


def simulated_counts(n, rng, planted):
    from bench_differential import simulate

    return thinned(simulate(n, 400, rng, changed=0), rng, planted)


@cache
def rna_counts(group, cohort):
    """Real RNA-seq counts, such as ("tumor", "READ"), of the expressed genes."""
    folder = SHARED / "data" / "gtex_tcga_counts"
    sheet = pd.read_csv(folder / "samples.tsv.gz", sep="\t")
    samples = sheet.loc[(sheet["group"] == group) & (sheet["cohort"] == cohort)]
    counts = pd.read_parquet(folder / "counts.parquet").set_index("sample")
    counts = counts.loc[samples["sample"]].astype(np.int64)
    return counts.loc[:, counts.median() >= 10]


def rectal_counts(n, rng, planted):
    counts = rna_counts("tumor", "READ").sample(n, random_state=rng)
    return thinned(counts.sample(500, axis=1, random_state=rng), rng, planted)
