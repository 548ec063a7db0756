"""The planner's promises, against the default analysis of each design."""

from functools import partial

import numpy as np
import pandas as pd

import rare_omics as ro
from scoreboard.inputs import named
from scoreboard.nulls import Planned


def two_groups(n, effect, alpha, rng):
    """Genes of unequal variance, half of which differ."""
    groups = np.arange(2 * n) % 2
    x = rng.normal(np.outer(groups, effect * (np.arange(400) < 200)))
    x = named(x * rng.lognormal(0, 0.4, 400))
    table = ro.differential.limma(x, pd.Series(groups, x.index)).table
    return table["p"].iloc[:200] <= alpha


ROWS = [
    Planned(
        f"differential.limma, {n} a group, d = {effect}, at {alpha:g}",
        partial(ro.power.power, n, effect, alpha),
        partial(two_groups, n, effect, alpha),
    )
    for n, effect, alpha in [(10, 1.3, 0.05), (30, 1.5, 1e-5)]
]
