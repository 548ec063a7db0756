"""Disease signatures against reference normals."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import rna_counts, simulated_counts
from scoreboard.trials.differential import COUNT_TESTS


def kidneys(n, rng, planted):
    """TCGA's normal kidneys: 30 stand for tumours, and n for adjacent normals.

    The borrowed normals are GTEx's, so the study effect is real.
    """
    ours, theirs = (
        rna_counts("adjacent_normal", "KIRC"),
        rna_counts("gtex_normal", "kidney"),
    )
    genes = rng.choice(ours.columns.intersection(theirs.columns), 500, replace=False)
    ours = ours[genes].sample(30 + n, random_state=rng)
    true = rng.choice(genes[ours.median() >= 200], 50, replace=False)
    changes = pd.Series(planted * np.tile([2, -2], 25), true).reindex(
        genes, fill_value=0
    )
    tumors, adjacent, normals = (
        pd.DataFrame(
            rng.binomial(x, 2.0 ** np.minimum(sign * changes, 0)), x.index, genes
        )
        for x, sign in ((ours[:30], 1), (ours[30:], -1), (theirs[genes], -1))
    )
    return SimpleNamespace(
        given=(tumors, normals, adjacent), true=true, effect=changes[true]
    )


def signature(drawn, **options):
    return ro.reference.signature(*drawn.given, **options).table


ROWS = [
    Trial(
        "reference.signature, n adjacent normals, kidneys",
        kidneys,
        signature,
        {"adjacent normals alone": partial(signature, fold_change="means")},
        sizes=(1, 3, 8),
        cohorts=80,
    ),
    Trial(
        "reference.signature",
        simulated_counts,
        lambda d: ro.reference.signature(d.x[1::2], d.x[::2]).table,
        COUNT_TESTS,
    ),
]
