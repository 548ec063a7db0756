"""The planner's promises, against the default analysis of each design."""

from functools import partial

import numpy as np
import pandas as pd

import rare_omics as ro
from scoreboard.inputs import named
from scoreboard.nulls import Planned
from scoreboard.trials.cohorts import rna_counts


def two_groups(n, effect, alpha, rng):
    """Genes of unequal variance, half of which differ."""
    groups = np.arange(2 * n) % 2
    x = rng.normal(np.outer(groups, effect * (np.arange(400) < 200)))
    x = named(x * rng.lognormal(0, 0.4, 400))
    table = ro.differential.limma(x, pd.Series(groups, x.index)).table
    return table["p"].iloc[:200] <= alpha


def alleles(cases, controls, frequency, ratio, alpha, rng):
    settings = {
        "frequencies": (frequency, frequency),
        "random_state": int(rng.integers(2**31)),
    }
    ratios = {f"v{number + 1}": ratio for number in range(500)}
    study = ro.genetics.simulate_study(
        cases, controls, 500, odds_ratios=ratios, **settings
    )
    return ro.genetics.association(study).table["p"] <= alpha


def survival(n, ratio, hazard_ratio, rng):
    """Everyone is followed until half have died."""
    group = pd.Series(np.arange(n * (1 + ratio)) < n)
    death = pd.Series(rng.exponential(np.where(group, 1 / hazard_ratio, 1)))
    time, event = death.clip(upper=death.median()), death <= death.median()
    seed = int(rng.integers(2**31))
    found = ro.survival.logrank(time, event, group, permutations=399, random_state=seed)
    return found.p_value <= 0.05


def rectal_genes(n, effect, alpha, rng):
    """Real genes, a tenth of which are shifted by `effect` of their own SD."""
    logs = ro.differential.log_cpm(
        rna_counts("tumor", "READ").sample(2000, axis=1, random_state=rng)
    )
    x, groups = logs.sample(2 * n, random_state=rng), np.arange(2 * n) % 2
    x.iloc[:, :200] += effect * np.outer(groups, logs.std().iloc[:200])
    table = ro.differential.limma(x, pd.Series(groups, x.index)).table
    return table["p"].reindex(x.columns[:200]) <= alpha


ROWS = [
    *(
        Planned(
            f"differential.limma, {n} {name} a group, d = {effect}, at {alpha:g}",
            partial(ro.power.power, n, effect, alpha),
            partial(found, n, effect, alpha),
        )
        for name, found in (("samples", two_groups), ("rectal tumours", rectal_genes))
        for n, effect, alpha in [(10, 1.3, 0.05), (15, 2.2, 1e-5), (30, 1.5, 1e-5)]
    ),
    *(
        Planned(
            f"survival.logrank, {n} against {n * ratio}, hazard ratio {effect}",
            partial(
                ro.power.power,
                n,
                effect,
                design="survival",
                event_rate=0.5,
                ratio=ratio,
            ),
            partial(survival, n, ratio, effect),
        )
        for n, ratio, effect in [(15, 1, 4), (10, 4, 3), (10, 4, 0.2), (60, 1, 2)]
    ),
    *(
        Planned(
            f"genetics.association, {n} + {controls:,}, allele {frequency}, at {alpha}",
            partial(
                ro.power.power,
                n,
                ratio,
                alpha,
                design="allelic",
                frequency=frequency,
                ratio=controls / n,
            ),
            partial(alleles, n, controls, frequency, ratio, alpha),
        )
        for n, controls, frequency, ratio, alpha in [
            (100, 1000, 0.01, 10, 5e-8),
            (50, 1000, 0.005, 16, 1e-4),
            (100, 1000, 0.2, 2.7, 5e-8),
            (30, 30, 0.2, 3, 0.05),
        ]
    ),
]
