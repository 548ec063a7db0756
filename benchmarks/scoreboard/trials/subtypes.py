"""The tests for subtypes, on cohorts that have none."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import as_cohort, cohort

LevelOnly = partial(Trial, has_effect=False)


def gradient(n, rng, _):
    layers = {name: ro.simulate.Layer(features=60, drivers=15) for name in "ab"}
    seed = int(rng.integers(2**31))
    drawn = ro.simulate.cohort(
        n, 1, layers=layers, gradient="uniform", random_state=seed
    )
    return SimpleNamespace(cohort=drawn.cohort)


def discover(drawn):
    from bench_discover import explored

    return explored(drawn.cohort).test().p_value


@cache
def small_network():
    from bench_nbs import hallmark_network, read_graph

    return read_graph(hallmark_network(8), [])


def varying_burden(n, rng, _):
    from bench_nbs import without_subtypes

    seed = int(rng.integers(2**31))
    return SimpleNamespace(
        x=without_subtypes("varying burden", small_network(), n, seed)
    )


def nbs(drawn):
    from bench_nbs import weigh_evidence

    found = weigh_evidence(drawn.x, small_network().adjacency, random_state=drawn.seed)
    return found.count(0.05) > 1


def subtypes_then_gradient(n, rng, _):
    """Real subtypes here, and only a flat gradient between them in the other cohort."""
    labels, line = pd.Series(np.arange(60) % 2), np.arange(60) < 30
    ours = pd.DataFrame(rng.normal(np.outer(labels - 0.5, 2 * line)))
    expected = rng.uniform(-1, 1, (n, 1)) * line
    other = pd.DataFrame(rng.normal(expected), range(100, 100 + n))
    return SimpleNamespace(given=(ro.Cohort({"rna": ours}), labels, other))


def patients(n, rng, _):
    return cohort(n, rng, 2)


ROWS = [
    LevelOnly("subtypes.discover, on a flat gradient", gradient, discover),
    LevelOnly("subtypes.nbs, at varying burden", varying_burden, nbs),
    LevelOnly(
        "subtypes.clinical_table",
        patients,
        lambda d: ro.subtypes.clinical_table(
            as_cohort(d), d.sheet.groups, random_state=d.seed
        ).table["p"],
    ),
    LevelOnly(
        "subtypes.prognosis",
        patients,
        lambda d: ro.subtypes.prognosis(as_cohort(d), d.sheet.groups, ["age"]).p_value,
    ),
    LevelOnly(
        "subtypes.validate, on a flat gradient",
        subtypes_then_gradient,
        lambda d: ro.subtypes.validate(*d.given, draws=99, random_state=d.seed).p_value,
    ),
]
