"""Meta-analysis of three studies of n."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import ndtr

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import as_cohort
from scoreboard.trials.survival import genes


def effects(n, rng, planted, spread=0.0):
    """`spread` is the variance of a gene's effect between the studies."""
    v = pd.DataFrame(np.full((3, 1000), 4 / n))
    effect = 2 * (4 / n + spread) ** 0.5
    y = rng.normal(size=v.shape) * np.sqrt(v + spread)
    y.iloc[:, :100] += planted * effect
    p = 2 * ndtr(-np.abs(y) / np.sqrt(v))
    return SimpleNamespace(y=y, v=v, p=p, true=y.columns[:100], effect=effect)


def pool(drawn, **options):
    return ro.meta.pool(drawn.y, drawn.v, **options).table


def studies(n, rng, planted):
    parts = [genes(n, rng, planted) for _ in range(3)]
    return SimpleNamespace(
        cohorts=[as_cohort(each) for each in parts], true=parts[0].true
    )


def scan(drawn, **options):
    return ro.meta.scan(drawn.cohorts, **options).table


def textbook(call):
    return {
        "REML": partial(call, method="reml"),
        "fixed effect": partial(call, method="fixed"),
    }


ROWS = [
    Trial(
        "meta.pool, unequal true effects",
        partial(effects, spread=0.05),
        pool,
        textbook(pool),
    ),
    Trial("meta.combine_p", effects, lambda d: ro.meta.combine_p(d.p).table),
    Trial("meta.combine_ranks", effects, lambda d: ro.meta.combine_ranks(d.y).table),
    Trial("meta.scan", studies, scan, textbook(scan)),
]
