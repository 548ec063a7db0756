"""The survival tests."""

from functools import partial

import numpy as np

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import cohort


def small_group(n, rng, planted):
    group = np.arange(n) % 5 == 0
    return cohort(n, rng, 1, planted * group * 7 / n**0.5)


def logrank(drawn, **options):
    sheet = drawn.sheet
    return ro.survival.logrank(
        sheet.time, sheet.event, sheet.batch == 0, **options
    ).p_value


def genes(n, rng, planted, carriers=False):
    """A tenth of the genes follow a hidden cause of death."""
    cause = rng.normal(size=n)
    drawn = cohort(n, rng, 200, planted * cause * 8 / n**0.5)
    drawn.true = drawn.x.columns[:20]
    drawn.x[drawn.true] += planted * 1.5 * cause[:, None]
    if carriers:
        drawn.x = drawn.x > drawn.x.quantile(0.95)
    return drawn


def cox_scan(drawn, **options):
    sheet = drawn.sheet
    return ro.survival.cox_scan(
        drawn.x, sheet.time, sheet.event, sheet.age, **options
    ).table


COX = {
    "Wald test": partial(cox_scan, test="wald"),
    "likelihood-ratio test": partial(cox_scan, test="likelihood_ratio"),
}
ROWS = [
    Trial(
        "survival.logrank",
        small_group,
        lambda d: logrank(d, permutations=199, random_state=d.seed),
        {"chi-square log-rank": partial(logrank, method="chi_square")},
    ),
    Trial("survival.cox_scan", genes, cox_scan, COX),
    Trial(
        "survival.cox_scan, 5% carriers", partial(genes, carriers=True), cox_scan, COX
    ),
]
