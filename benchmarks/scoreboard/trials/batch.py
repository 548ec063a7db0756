"""The test for a batch effect."""

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import cohort


def batches(n, rng, planted):
    drawn = cohort(n, rng, 20)
    drawn.x += planted * rng.normal(0, 1.7 / n**0.5, (5, 20))[drawn.sheet.batch]
    return drawn


def diagnose(drawn):
    given = drawn.x, drawn.sheet.batch, drawn.sheet.groups
    return ro.batch.diagnose(*given, permutations=39, random_state=drawn.seed).p_value


ROWS = [Trial("batch.diagnose", batches, diagnose)]
