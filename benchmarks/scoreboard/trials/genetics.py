"""The tests on cases and controls, and on families."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd

from rare_omics import genetics
from scoreboard.nulls import Trial

LevelOnly = partial(Trial, has_effect=False)
RATES = pd.Series({0: -np.log(0.6) / 70 * 1e5})
TENS = {gene: [f"v{10 * gene + v + 1}" for v in range(10)] for gene in range(100)}


def genotypes(n, rng, _, frequencies=(0.01, 0.5)):
    """n cases, and four times as many controls."""
    seed = int(rng.integers(2**31))
    study = genetics.simulate_study(
        n, 4 * n, 1000, frequencies=frequencies, random_state=seed
    )
    return SimpleNamespace(study=study)


def families(n, rng, _, markers=0):
    """About n people, in families of 13 on average; the disease is sporadic."""
    model = genetics.TraitModel("sporadic", penetrance=0.4, shape=1)
    unlinked = {f"m{number}": 0.5 for number in range(markers)}
    seed = int(rng.integers(2**31))
    drawn = genetics.simulate_families(
        model, round(n / 13), markers=unlinked, random_state=seed
    )
    return SimpleNamespace(families=drawn)


ROWS = [
    LevelOnly(
        "genetics.association", genotypes, lambda d: genetics.association(d.study).table
    ),
    LevelOnly(
        "genetics.burden",
        partial(genotypes, frequencies=(0.001, 0.005)),
        lambda d: genetics.burden(d.study, TENS).table,
    ),
    LevelOnly(
        "genetics.kinship_test",
        families,
        lambda d: genetics.kinship_test(d.families, 199, random_state=d.seed).p_value,
    ),
    LevelOnly(
        "genetics.standardised_incidence",
        families,
        lambda d: genetics.standardised_incidence(d.families, RATES).table["p"][
            "first"
        ],
    ),
    LevelOnly(
        "genetics.tdt",
        partial(families, markers=20),
        lambda d: genetics.tdt(d.families).table["p"],
    ),
    LevelOnly(
        "genetics.allele_sharing",
        partial(families, markers=10),
        lambda d: genetics.allele_sharing(
            d.families, n_simulations=39, random_state=d.seed
        ).table["p"],
    ),
]
