"""The gene-set tests, and padma."""

from functools import partial
from types import SimpleNamespace

import numpy as np

import rare_omics as ro
from scoreboard.inputs import named
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import cohort

LevelOnly = partial(Trial, has_effect=False)


def in_sets(x, size):
    return dict(enumerate(x.columns.to_numpy().reshape(-1, size).tolist()))


def correlated(n, rng, _):
    """100 sets of 10 genes that correlate within their set."""
    drawn = cohort(n, rng, 1000)
    drawn.x += 0.6 * np.repeat(rng.normal(size=(n, 100)), 10, axis=1)
    return drawn


def on_sets(test, survival=False, **options):
    def call(drawn):
        outcome = drawn.sheet[["time", "event"] if survival else "groups"]
        given = drawn.x, outcome, in_sets(drawn.x, 10), drawn.sheet["age"]
        return getattr(ro.pathways, test)(*given, **options).table["p"]

    return call


def ranked(n, rng, _):
    """Independent genes, as these tests assume, ranked by limma."""
    drawn = cohort(n, rng, 2000)
    ranks = ro.differential.limma(drawn.x, drawn.sheet["groups"]).table["statistic"]
    return SimpleNamespace(ranks=ranks, sets=in_sets(drawn.x, 20))


def new_patients(n, rng, _):
    return SimpleNamespace(x=named(rng.standard_t(5, (n + 50, 100))))


def padma(drawn):
    """Typical new patients, against a base of n."""
    x = drawn.x
    result = ro.pathways.padma({"x": x}, in_sets(x, 10), base=x.index[:-50])
    return result.patients.loc[x.index[-50:], "p"]


ROWS = [
    LevelOnly(
        "pathways.global_test", correlated, on_sets("global_test", permutations=199)
    ),
    LevelOnly(
        "pathways.global_test, survival",
        correlated,
        on_sets("global_test", True, permutations=199),
    ),
    LevelOnly("pathways.camera", correlated, on_sets("camera")),
    LevelOnly("pathways.combine_p", correlated, on_sets("combine_p", permutations=199)),
    LevelOnly(
        "pathways.gsea_samples", correlated, on_sets("gsea_samples", permutations=199)
    ),
    LevelOnly(
        "pathways.gsea, independent genes",
        ranked,
        lambda d: ro.pathways.gsea(d.ranks, d.sets).table["p"],
    ),
    LevelOnly(
        "pathways.ora, independent genes",
        ranked,
        lambda d: ro.pathways.ora(
            d.ranks.nlargest(200).index, d.sets, d.ranks.index
        ).table["p"],
    ),
    LevelOnly("pathways.padma: a patient is flagged", new_patients, padma),
]
