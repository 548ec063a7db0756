"""The tests for differential expression."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from measure import SHARED
from scipy.special import expit, ndtr
from scipy.stats import ttest_ind

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import (
    rectal_counts,
    rna_counts,
    simulated_counts,
    two_groups,
)
from scoreboard.trials.survival import sarcomas


def t_test(drawn):
    second = drawn.sheet.groups == 1
    return pd.Series(
        ttest_ind(drawn.x[second], drawn.x[~second]).pvalue, drawn.x.columns
    )


def voom(drawn):
    return ro.differential.voom(drawn.x, drawn.groups).table


def negative_binomial(drawn, **options):
    return ro.differential.negative_binomial(drawn.x, drawn.groups, **options).table


@cache
def kidney_pairs():
    """Tumour and normal kidney of the same donors, each centred: two real repeats."""
    sheet = pd.read_csv(
        SHARED / "data/gtex_tcga_counts/samples.tsv.gz", sep="\t", index_col=0
    )
    logs = [
        ro.differential.log_cpm(rna_counts(e, "KICH"))
        for e in ("tumor", "adjacent_normal")
    ]
    x = pd.concat([each - each.mean() for each in logs], join="inner")
    donor = sheet["donor"][x.index]
    return x[donor.duplicated(keep=False)], donor[donor.duplicated(keep=False)]


def repeats(n, rng, planted):
    x, donor = kidney_pairs()
    chosen = rng.choice(donor.unique(), n, replace=False)
    donor = donor[donor.isin(chosen)]
    x, groups = (
        x.loc[donor.index].sample(500, axis=1, random_state=rng),
        donor.isin(chosen[::2]),
    )
    x.iloc[:, :50] += planted * 6 / n**0.5 * np.outer(groups, x.std().iloc[:50])
    return SimpleNamespace(x=x, groups=groups, donor=donor, true=x.columns[:50])


def repeated(drawn, **options):
    return ro.differential.limma(
        drawn.x, drawn.groups, pairs=drawn.donor, **options
    ).table


def patient_means(drawn):
    x, groups = (each.groupby(drawn.donor).mean() for each in (drawn.x, drawn.groups))
    return ro.differential.limma(x, groups).table


def rectal_slopes(n, rng, planted):
    logs = ro.differential.log_cpm(
        rna_counts("tumor", "READ").sample(500, axis=1, random_state=rng)
    )
    x = logs.sample(n, random_state=rng)
    trait, effect = (
        pd.Series(rng.normal(size=n), x.index),
        4 / n**0.5 * logs.std().iloc[:50],
    )
    x.iloc[:, :50] += planted * np.outer(trait, effect)
    return SimpleNamespace(x=x, trait=trait, true=x.columns[:50], effect=effect)


def responses(n, rng, planted):
    """Real proteins. Two fifths respond, the young more often."""
    x = sarcomas("proteins")[0].sample(n, random_state=rng)
    age = pd.Series(rng.normal(size=n), x.index)
    responded = rng.random(n) < expit(-0.5 - 0.5 * age)
    x.iloc[:, :20] += planted * 8 / n**0.5 * responded.to_numpy()[:, None]
    return SimpleNamespace(x=x, age=age, responded=responded, true=x.columns[:20])


def logistic(drawn):
    return ro.differential.logistic_scan(drawn.x, drawn.responded, drawn.age).table


def glm(drawn):
    """The Wald test of maximum likelihood."""
    table = ro.differential.logistic_scan(
        drawn.x, drawn.responded, drawn.age, firth=False
    ).table
    return 2 * ndtr(-(table["estimate"] / table["se"]).abs())


EDGER = {
    f"edgeR's {test}": partial(negative_binomial, test=test) for test in ("ql", "lrt")
}
COUNT_TESTS = EDGER | {"voom": voom}
ROWS = [
    Trial(
        "differential.limma",
        two_groups,
        lambda d: ro.differential.limma(d.x, d.sheet.groups, d.sheet.age).table,
        {"t-test": t_test},
    ),
    Trial("differential.voom", simulated_counts, voom, EDGER),
    Trial(
        "differential.negative_binomial",
        simulated_counts,
        negative_binomial,
        COUNT_TESTS,
    ),
    Trial(
        "differential.negative_binomial, rectal tumours",
        rectal_counts,
        negative_binomial,
        COUNT_TESTS,
        sizes=(20, 60),
    ),
    Trial(
        "differential.limma, a slope in rectal tumours",
        rectal_slopes,
        lambda d: ro.differential.limma(d.x, d.trait).table,
        sizes=(20, 60),
    ),
    Trial(
        "differential.limma, two kidney samples a patient",
        repeats,
        repeated,
        {
            "duplicateCorrelation": partial(repeated, repeats="consensus"),
            "patients' means": patient_means,
        },
        sizes=(10, 20),
    ),
    Trial(
        "differential.logistic_scan, sarcoma proteins",
        responses,
        logistic,
        {"Wald test": glm},
        sizes=(30, 100),
    ),
]
