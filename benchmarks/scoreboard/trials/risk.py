"""The verdict on a prognostic model."""

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import as_cohort, cohort

ROWS = [
    Trial(
        "risk.evaluate: a gain is claimed",
        lambda n, rng, _: cohort(n, rng, 30),
        lambda d: ro.risk.evaluate(as_cohort(d), random_state=d.seed).improves,
        has_effect=False,
    )
]
