"""The tests for differential expression."""

from functools import partial

import pandas as pd
from scipy.stats import ttest_ind

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import rectal_counts, simulated_counts, two_groups


def t_test(drawn):
    second = drawn.sheet.groups == 1
    return pd.Series(
        ttest_ind(drawn.x[second], drawn.x[~second]).pvalue, drawn.x.columns
    )


def voom(drawn):
    return ro.differential.voom(drawn.x, drawn.groups).table


def negative_binomial(drawn, **options):
    return ro.differential.negative_binomial(drawn.x, drawn.groups, **options).table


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
]
