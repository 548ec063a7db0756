"""Modules and edges."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import betainc
from scipy.stats import rankdata

import rare_omics as ro
from scoreboard.inputs import named
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import cohort, rna_counts


def unrelated(n, rng, genes, kind):
    """Independent genes: heavy-tailed, mostly zero, or real ones, each shuffled."""
    if kind == "zeros":
        return rng.gamma(2, 1, (n, genes)) * (rng.random((n, genes)) < 0.35)
    if kind == "real":
        counts = rna_counts("tumor", "READ").sample(genes, axis=1, random_state=rng)
        logs = ro.differential.log_cpm(counts).to_numpy()
        return rng.permuted((logs - logs.mean(0)) / logs.std(0), axis=0)[:n]
    return rng.standard_t(5, (n, genes)) / 1.3


def follow(x, leader, strength, rng):
    """Reorder the values of each column so that they follow `leader`."""
    noisy = strength * leader + rng.normal(size=x.shape)
    return np.take_along_axis(np.sort(x, axis=0), noisy.argsort(0).argsort(0), axis=0)


def pairs(n, rng, planted, kind="heavy"):
    """100 genes. Ten pairs may be related; the power is that of finding any edge."""
    x = unrelated(n, rng, 100, kind)
    if planted:
        leader = rng.normal(size=(n, 10))
        for run in (slice(0, 10), slice(10, 20)):
            x[:, run] = follow(x[:, run], leader, 1.75 * (20 / n) ** 0.45, rng)
    return SimpleNamespace(x=named(x))


def any_pair(ranked):
    def call(drawn):
        x = drawn.x.loc[:, drawn.x.std() > 0].to_numpy()
        r = np.corrcoef((rankdata(x, axis=0) if ranked else x).T)
        squares = r[np.triu_indices(len(r), 1)].clip(-1, 1) ** 2
        return ro.fdr(betainc(len(x) / 2 - 1, 0.5, 1 - squares)).min()

    return call


def module(n, rng, planted, kind="heavy"):
    """300 genes, of which 30 may form a module. One sample is off in 60 others."""
    x = unrelated(n, rng, 300, kind)
    if planted:
        x[:, :30] = follow(x[:, :30], rng.normal(size=(n, 1)), 4.5 / n**0.5, rng)
    x[0, -60:] += 5
    return SimpleNamespace(x=named(x))


def any_module(drawn, **options):
    return not ro.networks.wgcna(drawn.x, **options).table.empty


def traits(n, rng, planted):
    """Three modules and ten traits; the first three traits may each follow one."""
    drawn, factors = cohort(n, rng, 90), rng.normal(size=(n, 3))
    drawn.x += 2 * np.repeat(factors, 30, axis=1)
    values = rng.normal(size=(n, 10))
    values[:, :3] += planted * 3.5 / n**0.5 * factors.sum(axis=1, keepdims=True)
    drawn.traits = pd.DataFrame(values, drawn.x.index).add_prefix("t")
    drawn.fit, drawn.true = ro.networks.wgcna(drawn.x, 6), range(9)
    return drawn


def module_traits(drawn, **options):
    return ro.networks.module_traits(drawn.fit, drawn.traits, **options).table


@cache
def fitted_modules():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 390))
    x[:, :90] += 1.5 * np.repeat(rng.normal(size=(60, 3)), 30, axis=1)
    return ro.networks.wgcna(named(x), 6)


def other_patients(n, rng, planted):
    """The genes of three modules, among 300. They are related again only if planted."""
    x = unrelated(n, rng, 390, "real")
    for run in np.arange(90).reshape(3, 30) if planted else ():
        x[:, run] = follow(x[:, run], rng.normal(size=(n, 1)), 1.2 / n**0.45, rng)
    return SimpleNamespace(x=named(x))


def preservation(drawn):
    given = fitted_modules(), drawn.x, 39
    return ro.networks.module_preservation(*given, random_state=drawn.seed).table["p"]


def finds_edge(network):
    return lambda drawn: not network(drawn.x).table.empty


CORRELATIONS = {
    "Pearson's test": any_pair(ranked=False),
    "Spearman's test": any_pair(ranked=True),
}
KINDS = {"": "heavy", ", genes that are mostly zero": "zeros", ", rectal genes": "real"}
ROWS = [
    *(
        Trial(
            f"networks.{network.__name__}: any edge{name}",
            partial(pairs, kind=kind),
            finds_edge(network),
            CORRELATIONS,
            sizes=(20, 60),
            cohorts=400,
        )
        for network in (ro.networks.relevance, ro.networks.ggm)
        for name, kind in KINDS.items()
    ),
    Trial(
        "networks.wgcna: any module, rectal genes and one odd sample",
        partial(module, kind="real"),
        any_module,
        {"the tree cut alone": partial(any_module, prune=False)},
        sizes=(20, 60),
    ),
    Trial(
        "networks.module_preservation, rectal genes",
        other_patients,
        preservation,
        sizes=(20, 60),
    ),
    Trial(
        "networks.module_traits",
        traits,
        module_traits,
        {"Pearson's test": partial(module_traits, correlation="pearson")},
        cohorts=60,
    ),
]
