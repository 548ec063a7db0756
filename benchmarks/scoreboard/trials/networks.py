"""Modules and edges."""

from functools import partial

import numpy as np
import pandas as pd

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import cohort

LevelOnly = partial(Trial, has_effect=False)


def noise(genes):
    return lambda n, rng, _: cohort(n, rng, genes)


def modules(n, rng, _):
    drawn = cohort(n, rng, 90)
    drawn.x += 2 * np.repeat(rng.normal(size=(n, 3)), 30, axis=1)
    drawn.traits = pd.DataFrame(rng.normal(size=(n, 10)), drawn.x.index).add_prefix("t")
    return drawn


def module_traits(drawn):
    fit, sheet = ro.networks.wgcna(drawn.x, 6), drawn.sheet
    return ro.networks.module_traits(fit, drawn.traits, sheet.time, sheet.event).table[
        "p"
    ]


ROWS = [
    LevelOnly(
        "networks.wgcna: any module",
        noise(150),
        lambda d: not ro.networks.wgcna(d.x).table.empty,
    ),
    LevelOnly(
        "networks.relevance: any edge",
        noise(50),
        lambda d: not ro.networks.relevance(d.x).table.empty,
    ),
    LevelOnly(
        "networks.ggm: any edge",
        noise(50),
        lambda d: not ro.networks.ggm(d.x).table.empty,
    ),
    LevelOnly("networks.module_traits", modules, module_traits),
]
