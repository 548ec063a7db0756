"""Disease signatures against reference normals."""

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import simulated_counts
from scoreboard.trials.differential import COUNT_TESTS

ROWS = [
    Trial(
        "reference.signature",
        simulated_counts,
        lambda d: ro.reference.signature(d.x[1::2], d.x[::2]).table,
        COUNT_TESTS,
    )
]
