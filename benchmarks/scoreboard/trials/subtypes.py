"""The tests for subtypes, and those that describe given groups."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import sparse, stats

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials import mutations, pathways
from scoreboard.trials.cohorts import as_cohort, cohort
from scoreboard.trials.differential import t_test
from scoreboard.trials.survival import sarcomas


def gradient(n, rng, planted):
    """A flat gradient or, if planted, two subtypes in its place."""
    layers = {name: ro.simulate.Layer(features=60, drivers=15) for name in "ab"}
    shape = (
        {"k": 2, "effect": 2.5 / n**0.25}
        if planted
        else {"k": 1, "gradient": "uniform"}
    )
    seed = int(rng.integers(2**31))
    drawn = ro.simulate.cohort(n, layers=layers, random_state=seed, **shape)
    return SimpleNamespace(cohort=drawn.cohort)


def discover(drawn):
    from bench_discover import explored

    return explored(drawn.cohort).test().p_value


def mixture(drawn):
    """Whether BIC prefers two normal clusters on the first principal component."""
    from sklearn.mixture import GaussianMixture

    x = pd.concat(drawn.cohort.layers.values(), axis=1)
    axis = np.linalg.svd(x - x.mean(), full_matrices=False).U[:, :1]
    fits = (GaussianMixture(k, covariance_type="tied", random_state=0) for k in (1, 2))
    one, two = (each.fit(axis).bic(axis) for each in fits)
    return two < one


@cache
def small_network():
    from bench_nbs import hallmark_network, read_graph

    return read_graph(hallmark_network(8), [])


def varying_burden(n, rng, planted):
    table = ro.subtypes.simulate_mutations(
        small_network(),
        n,
        1 + planted,
        pathway_size=30,
        driver_frequency=planted * 0.8 / n**0.5,
        burden=20,
        burden_spread=1,
        random_state=int(rng.integers(2**31)),
    ).mutations.to_numpy(np.float32)
    return SimpleNamespace(x=sparse.csr_array(table[table.any(axis=1)]))


def nbs(drawn):
    from bench_nbs import weigh_evidence

    found = weigh_evidence(drawn.x, small_network().adjacency, random_state=drawn.seed)
    return found.count(0.05) > 1


def second_cohort(n, rng, planted):
    """Real subtypes here. The other cohort has them, or only a flat gradient."""
    labels, line = pd.Series(np.arange(60) % 2), np.arange(60) < 30
    ours = pd.DataFrame(rng.normal(np.outer(labels - 0.5, 2 * line)))
    place = (
        rng.choice([-1, 1], n) * 0.95 / n**0.18 if planted else rng.uniform(-1, 1, n)
    )
    other = pd.DataFrame(rng.normal(np.outer(place, line)), range(100, 100 + n))
    return SimpleNamespace(given=(ro.Cohort({"rna": ours}), labels, other))


def older(n, rng, planted):
    drawn = cohort(n, rng, 2)
    drawn.sheet["age"] += planted * 5 / n**0.5 * drawn.sheet["groups"]
    return drawn


def clinical_table(drawn):
    given = as_cohort(drawn), drawn.sheet.groups
    return ro.subtypes.clinical_table(*given, random_state=drawn.seed).table["p"]


def ages(test):
    return lambda d: test(*(age for _, age in d.sheet.groupby("groups").age)).pvalue


def worse(n, rng, planted):
    groups = np.arange(n) % 2
    drawn = cohort(n, rng, 2, planted * groups * 6 / n**0.5)
    drawn.sheet["groups"] = groups
    return drawn


def cox(drawn):
    table = ro.survival.cox(drawn.sheet, "age + groups", firth=False).table
    return table.loc["groups", "p"]


def proteins(n, rng, planted):
    """Real proteins in arbitrary groups. A tenth of them are shifted."""
    drawn = cohort(n, rng, 1)
    x = sarcomas("proteins")[0].dropna(axis=1).sample(n, random_state=rng)
    drawn.x, drawn.true = x.set_axis(drawn.x.index), x.columns[:20]
    pathways.shift(drawn, drawn.true, planted * 7)
    return drawn


def markers(drawn):
    table = ro.subtypes.markers(
        as_cohort(drawn), drawn.sheet.groups, built_from=[]
    ).table
    return table[table["subtype"] == 1].set_index("feature")["p"]


def set_markers(drawn):
    given = as_cohort(drawn), drawn.sheet.groups, drawn.sets
    table = ro.subtypes.pathways(*given, built_from=[]).table
    return table[table["subtype"] == 1].set_index("set")["p"]


def alterations(drawn):
    given = ro.Cohort({"mutations": drawn.x}, {"mutations": "binary"}), drawn.groups
    table = ro.subtypes.alterations(
        *given, built_from=[], random_state=drawn.seed
    ).table
    return table["p"][table.index.isin(drawn.genes)]


Groups = partial(Trial, sizes=(30, 100))
ROWS = [
    Groups(
        "subtypes.discover, on a flat gradient",
        gradient,
        discover,
        {"BIC of a mixture": mixture},
    ),
    Trial("subtypes.nbs, at varying burden", varying_burden, nbs, sizes=(100,)),
    Groups(
        "subtypes.validate, on a flat gradient",
        second_cohort,
        lambda d: ro.subtypes.validate(*d.given, draws=99, random_state=d.seed).p_value,
    ),
    Groups(
        "subtypes.clinical_table",
        older,
        clinical_table,
        {"t-test": ages(stats.ttest_ind), "rank-sum test": ages(stats.mannwhitneyu)},
    ),
    Groups(
        "subtypes.prognosis",
        worse,
        lambda d: ro.subtypes.prognosis(as_cohort(d), d.sheet.groups, ["age"]).p_value,
        {"Wald test": cox},
    ),
    Groups("subtypes.markers, sarcoma proteins", proteins, markers, {"t-test": t_test}),
    Groups(
        "subtypes.pathways",
        pathways.simulated,
        set_markers,
        {"CAMERA": pathways.CAMERA} | pathways.FIXED,
    ),
    Groups(
        "subtypes.alterations, sarcomas",
        mutations.real,
        alterations,
        mutations.Groups.keywords["standards"],
        sizes=(60, 200),
        cohorts=40,
    ),
]
