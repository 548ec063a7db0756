"""The tests on somatic mutations."""

from functools import partial
from types import SimpleNamespace

import numpy as np
from bench_mutations import DRIVERS, PASSENGERS, cohort

import rare_omics as ro
from scoreboard.nulls import Trial


def somatic(n, rng, _, shift=0.0):
    x, groups = cohort(n, rng, hypermutated=0.1, shift=shift)
    return SimpleNamespace(x=x, groups=groups)


ROWS = [
    Trial(
        "mutations.interactions",
        somatic,
        lambda d: ro.mutations.interactions(d.x, DRIVERS + PASSENGERS).table["p"],
        has_effect=False,
    ),
    Trial(
        "mutations.compare, at unequal burden",
        partial(somatic, shift=np.log(3)),
        lambda d: ro.mutations.compare(d.x, d.groups, DRIVERS + PASSENGERS).table["p"],
        has_effect=False,
    ),
]
