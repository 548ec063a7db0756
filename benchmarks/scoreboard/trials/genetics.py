"""The tests on cases and controls, and on families."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.stats import binom, hypergeom, norm, poisson

from rare_omics import genetics, meta
from scoreboard.nulls import Trial

RATES = pd.Series({0: -np.log(0.95) / 70 * 1e5})
TENS = {gene: [f"v{10 * gene + v + 1}" for v in range(10)] for gene in range(100)}


def genotypes(n, rng, planted, frequencies=(0.01, 0.5), size=6, ratio=4):
    """n cases, with `ratio` controls each. A tenth of the variants raise risk."""
    true, effect = [f"v{number + 1}" for number in range(100)], size / n**0.5
    study = genetics.simulate_study(
        n,
        ratio * n,
        1000,
        odds_ratios=dict.fromkeys(true, np.exp(planted * effect)),
        frequencies=frequencies,
        random_state=int(rng.integers(2**31)),
    )
    return SimpleNamespace(study=study, true=true, effect=effect)


def association(drawn, **options):
    return genetics.association(drawn.study, **options).table


def fisher(counts, ill, each):
    """Fisher's two-sided mid-p, for `each` chances a person."""
    seen, total = counts[ill].sum().to_numpy(), counts.sum().to_numpy()
    outcomes = np.arange(each * ill.sum() + 1)[:, None]
    chance = hypergeom.pmf(
        outcomes[: total.max() + 1], each * len(ill), each * ill.sum(), total
    )
    own = chance[seen, np.arange(len(seen))]
    p = (chance * (chance <= own * (1 + 1e-9))).sum(axis=0) - own / 2
    return pd.Series(np.where(total > 0, p, np.nan), counts.columns)


def rare_genes(n, rng, planted):
    drawn = genotypes(n, rng, planted, (0.001, 0.005), 11)
    return SimpleNamespace(study=drawn.study, true=range(10))


def carriers(drawn):
    """Collapsed with the knowledge that every variant is rare."""
    calls = drawn.study.dosages()
    return (calls.T.groupby(np.arange(1000) // 10).sum() > 0).T.astype(int)


def three_studies(n, rng, planted):
    """With 1, 4 and 20 controls a case."""
    parts = [genotypes(n, rng, planted, (0.02, 0.02), 7, each) for each in (1, 4, 20)]
    return SimpleNamespace(parts=parts, true=parts[0].true, effect=parts[0].effect)


def scans(drawn, **options):
    return dict(enumerate(association(each, **options) for each in drawn.parts))


def inverse_variance(drawn, test):
    aligned = genetics.align_alleles(scans(drawn, test=test))
    return meta.pool(aligned.effects, aligned.variances, "fixed").table


def families(n, rng, planted, markers=0):
    """About n people, in families of 13 on average. Markers are linked if planted."""
    model = genetics.TraitModel("sporadic", penetrance=0.05, shape=1)
    if planted or markers:
        model = genetics.TraitModel("dominant", 0.02, 0.9 if markers else 0.6, 0.003, 1)
    places = {f"m{number}": 0.0 if planted else 0.5 for number in range(markers)}
    drawn = genetics.simulate_families(
        model,
        round(n / 13),
        markers=places,
        min_affected=3 if markers else 1,
        random_state=int(rng.integers(2**31)),
    )
    return SimpleNamespace(families=drawn, model=model)


def trios(n, rng, planted):
    """n affected children with their parents; a tenth of the alleles are favoured."""
    parents = rng.binomial(2, rng.uniform(0.1, 0.5, 500), (2, n, 500))
    effect, names = 6 / n**0.5, np.array([f"v{number}" for number in range(500)])
    favour = np.where(np.arange(500) < 50 * planted, 1 / (1 + np.exp(-effect)), 0.5)
    children = rng.binomial(1, np.where(parents == 1, favour, parents / 2)).sum(axis=0)
    ids = np.arange(3 * n).astype(str)
    people = {
        "father": np.r_[["0"] * 2 * n, np.char.add("P", ids[:n])],
        "mother": np.r_[["0"] * 2 * n, np.char.add("P", ids[n : 2 * n])],
        "affected": np.arange(3 * n) // (2 * n),
    }
    ids = np.char.add("P", ids)
    calls = pd.DataFrame(np.vstack([*parents, children]), ids, names)
    study = genetics.Genotypes.from_table(calls, people=pd.DataFrame(people, ids))
    return SimpleNamespace(
        table=genetics.tdt(study).table, true=names[:50], effect=effect
    )


def exact_tdt(drawn):
    passed, kept = drawn.table["transmitted"], drawn.table["untransmitted"]
    tail = binom.cdf(np.minimum(passed, kept), passed + kept, 0.5)
    return pd.Series(np.minimum(2 * tail, 1), passed.index)


def sharing(drawn):
    """Computed once, for the default test and for its normal approximation."""
    if not hasattr(drawn, "table"):
        settings = {"n_simulations": 99, "random_state": drawn.seed}
        drawn.table = genetics.allele_sharing(drawn.families, **settings).table
    return drawn.table


def incidence(drawn):
    return genetics.standardised_incidence(drawn.families, RATES).table.loc["first"]


def poisson_mid_p(drawn):
    seen, expected = incidence(drawn)[["observed", "expected"]]
    return poisson.sf(seen, expected) + poisson.pmf(seen, expected) / 2


def linkage(drawn):
    """The one-sided p-value that a LOD score stands for."""
    lod = genetics.linkage(drawn.families, drawn.model).table["lod"]
    return norm.sf(np.sqrt(2 * np.log(10) * lod.clip(lower=0)))


TEXTBOOK = {
    **{
        f"{test} test": partial(association, test=test)
        for test in ("logistic", "trend")
    },
    "Fisher's mid-p": lambda d: fisher(
        d.study.dosages().astype(int), d.study.people.affected == 1, 2
    ),
}
ROWS = [
    Trial("genetics.association", genotypes, association, TEXTBOOK),
    Trial(
        "genetics.association, alleles under 2%",
        partial(genotypes, frequencies=(0.002, 0.02), size=15),
        association,
        TEXTBOOK,
    ),
    Trial(
        "genetics.burden",
        rare_genes,
        lambda d: genetics.burden(d.study, TENS).table,
        {
            "Fisher's mid-p": lambda d: fisher(
                carriers(d), d.study.people.affected == 1, 1
            ),
            "logistic test": lambda d: (
                genetics.association(
                    carriers(d), d.study.people.affected, test="logistic"
                ).table
            ),
        },
        cohorts=60,
    ),
    Trial(
        "genetics.pool_associations, three studies, alleles of 2%",
        three_studies,
        lambda d: genetics.pool_associations(scans(d)).table,
        {
            f"pooled {test} tests": partial(inverse_variance, test=test)
            for test in ("logistic", "trend")
        },
    ),
    Trial(
        "genetics.kinship_test",
        families,
        lambda d: genetics.kinship_test(d.families, 199, random_state=d.seed).p_value,
        sizes=(60, 200),
    ),
    Trial(
        "genetics.standardised_incidence",
        families,
        lambda d: incidence(d)["p"],
        {"Poisson mid-p": poisson_mid_p},
        sizes=(60,),
    ),
    Trial("genetics.linkage", partial(families, markers=10), linkage, sizes=(20, 60)),
    Trial(
        "genetics.tdt",
        trios,
        lambda d: d.table,
        {"chi-square TDT": lambda d: d.table["chi2_p"], "exact TDT": exact_tdt},
    ),
    Trial(
        "genetics.allele_sharing",
        partial(families, markers=10),
        sharing,
        {"normal NPL score": lambda d: norm.sf(sharing(d)["statistic"])},
        sizes=(20, 60),
        cohorts=60,
    ),
]
