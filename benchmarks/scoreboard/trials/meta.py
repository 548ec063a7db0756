"""Meta-analysis of three studies of n."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from cohorts import mutations, read
from scipy.special import expit, ndtr

import rare_omics as ro
from scoreboard.nulls import Planned, Trial
from scoreboard.trials.cohorts import as_cohort, rna_counts
from scoreboard.trials.survival import genes


def effects(n, rng, planted, spread=0.0, features=1000):
    """`spread` is the variance of a gene's effect between the studies."""
    v = pd.DataFrame(np.full((3, features), 4 / n))
    effect = 2 * (4 / n + spread) ** 0.5
    y = rng.normal(size=v.shape) * np.sqrt(v + spread)
    true = y.columns[: -(-features // 10)]
    y[true] += planted * effect
    p = 2 * ndtr(-np.abs(y) / np.sqrt(v))
    return SimpleNamespace(y=y, v=v, p=p, true=true, effect=effect)


def pool(drawn, **options):
    return ro.meta.pool(drawn.y, drawn.v, **options).table


def studies(n, rng, planted):
    parts = [genes(n, rng, planted) for _ in range(3)]
    return SimpleNamespace(
        cohorts=[as_cohort(each) for each in parts], true=parts[0].true
    )


def scan(drawn, **options):
    return ro.meta.scan(drawn.cohorts, **options).table


def kidney_panel(n, rng, planted):
    """Three studies of 20 real genes. Half differ between two groups."""
    logs = ro.differential.log_cpm(
        rna_counts("adjacent_normal", "KIRC").sample(200, axis=1, random_state=rng)
    )
    x = logs.iloc[:, :20].sample(3 * n, random_state=rng).reset_index(drop=True)
    group = pd.Series(np.arange(3 * n) % 2, x.index)
    x.iloc[:, :10] += planted * 4 / n**0.5 * np.outer(group, x.std().iloc[:10])
    cohorts = [
        ro.Cohort(
            {"x": x[k * n :][:n]},
            {"x": "continuous"},
            group[k * n :][:n].to_frame("group"),
        )
        for k in range(3)
    ]
    return SimpleNamespace(cohorts=cohorts, true=x.columns[:10])


@cache
def rare_cancers():
    """The 100 most mutated genes of seven cancers, and progression-free survival."""
    folders = [f"rare_tcga/{e}" for e in "acc chol kich pcpg tgct thym uvm".split()]
    x = pd.concat({each: mutations(each) for each in folders}).fillna(0)
    sheet = pd.concat({each: read(f"{each}/clinical.tsv.gz") for each in folders})
    sheet = sheet[["PFI.time", "PFI"]].reindex(x.index).dropna()
    return x.loc[sheet.index, x.sum().nlargest(100).index], sheet


def rare_mutations(_, rng, planted):
    """Survival is shuffled. Ten genes go to those who progress early."""
    cohorts = []
    for name, x in rare_cancers()[0].groupby(level=0):
        x, sheet = x.droplevel(0), rare_cancers()[1].loc[name]
        sheet = sheet.sample(frac=1, random_state=rng).set_axis(x.index)
        risk = (sheet["PFI"] - sheet["PFI.time"].rank(pct=True)).to_numpy()
        for gene in x.columns[10 : 10 + 10 * planted]:
            x[gene] = np.sort(x[gene])[
                (1.2 * risk + rng.normal(size=len(x))).argsort().argsort()
            ]
        cohorts.append(ro.Cohort({"x": x}, {"x": "binary"}, sheet, "PFI.time", "PFI"))
    return SimpleNamespace(cohorts=cohorts, true=x.columns[10:20])


def sparse_tables(n, rng, planted):
    """Four studies, in which a fifth are in group 1 and 5% have the event."""
    sizes, effect = (n // 5, n - n // 5), planted * 10 / n**0.5
    events = rng.binomial(sizes, expit([effect - 3, -3]), (4, 2))
    return SimpleNamespace(
        counts=(events[:, 0], sizes[0], events[:, 1], sizes[1]), effect=effect
    )


def moderated(n, rng, planted):
    """n studies of unequal size, whose true effects also differ for no known reason."""
    v, x, effect = rng.uniform(0.02, 0.3, n), rng.normal(size=n), planted * 1.5 / n**0.5
    return SimpleNamespace(
        inputs=(rng.normal(effect * x, np.sqrt(v + 0.1)), v, x), effect=effect
    )


def regress(drawn, **options):
    return ro.meta.regress(*drawn.inputs, **options).table.iloc[1:]


def panel(studies, n, effect, features, tau2, rng):
    """Hedges' g in a panel. A tenth of the features, or one, have the effect."""
    d = effect * (real := np.arange(features) < features / 10)
    y = rng.normal(d, np.sqrt(2 / n + d**2 / (4 * n) + tau2), (studies, features))
    return ro.meta.pool(y, 2 / n + y**2 / (4 * n)).table["p"][real] <= 0.05 / features


def textbook(call):
    return {
        "REML": partial(call, method="reml"),
        "fixed effect": partial(call, method="fixed"),
    }


ROWS = [
    Trial(
        "meta.pool, unequal true effects",
        partial(effects, spread=0.05),
        pool,
        textbook(pool),
    ),
    Trial("meta.combine_p", effects, lambda d: ro.meta.combine_p(d.p).table),
    Trial("meta.combine_ranks", effects, lambda d: ro.meta.combine_ranks(d.y).table),
    Trial("meta.scan", studies, scan, textbook(scan)),
    *(
        Trial(
            f"meta.pool, {features} with unequal true effects",
            partial(effects, spread=0.05, features=int(features.split()[0])),
            pool,
            textbook(pool)
            | {"Knapp-Hartung": partial(pool, method="reml", test="knapp_hartung")},
            sizes=(60, 200),
            cohorts=runs,
        )
        for features, runs in (("1 feature", 400), ("10 features", 300))
    ),
    Trial(
        "meta.scan, 20 kidney genes",
        kidney_panel,
        partial(scan, outcome="group"),
        textbook(partial(scan, outcome="group")),
        sizes=(20,),
        cohorts=60,
    ),
    Trial(
        "meta.scan, mutations of seven rare cancers",
        rare_mutations,
        scan,
        {"stratified Cox": partial(scan, method="fixed")},
        sizes=(100,),
    ),
    Trial(
        "meta.mantel_haenszel",
        sparse_tables,
        lambda d: ro.meta.mantel_haenszel(*d.counts).table,
        {
            "Cochran-Mantel-Haenszel": lambda d: ro.meta.mantel_haenszel(
                *d.counts
            ).table["cmh_p"],
            "pooled log odds ratios": lambda d: (
                ro.meta.pool(*ro.meta.log_odds_ratio(*d.counts), "fixed").table
            ),
        },
        sizes=(30, 100),
        cohorts=400,
    ),
    Trial(
        "meta.regress, n studies",
        moderated,
        regress,
        {"z test": partial(regress, test="z")},
        sizes=(6, 20),
        cohorts=400,
    ),
    *(
        Planned(
            f"meta.pool, {studies} studies of {n} + {n}, d = {effect}, "
            f"tau2 = {tau2}, {features:,} tested",
            partial(
                ro.power.power,
                n,
                effect,
                design="meta",
                studies=studies,
                tests=features,
                tau2=tau2,
            ),
            partial(panel, studies, n, effect, features, tau2),
        )
        for studies, n, effect, features, tau2 in [
            (4, 20, 0.7, 1, 0.05),
            (2, 20, 1.2, 20, 0),
            (3, 20, 0.8, 20, 0),
            (3, 10, 1.2, 49, 0),
            (4, 30, 0.9, 5000, 0.05),
        ]
    ),
]
