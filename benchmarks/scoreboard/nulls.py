"""Every default test, on cohorts in which its null hypothesis is true."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest, t

import rare_omics as ro
from scoreboard.inputs import SEED, clinical, named

SIZES = (20, 60, 200)


class Null(NamedTuple):
    """`draw(n, rng)` simulates one cohort, and gives its p-values or verdict."""

    name: str
    cohorts: int
    draw: Callable[[int, np.random.Generator], Any]


def false_positives(null: Null) -> dict:
    """The rate at 0.05 for each size, and an interval that allows for dependence."""
    row = {}
    for n in SIZES:
        counts = []
        for rng in np.random.default_rng([SEED, n]).spawn(null.cohorts):
            try:
                with warnings.catch_warnings(action="ignore", category=ro.InputWarning):
                    found = np.ravel(null.draw(n, rng))
            except ro.InputError:  # such as for too few events
                continue
            claims = found if found.dtype == bool else found[~np.isnan(found)] <= 0.05
            counts += [(claims.sum(), len(claims))] * bool(len(claims))
        row[str(n)] = {"cohorts": len(counts)}
        if len(counts) > 1:
            hits, tests = np.array(counts).T
            rate = hits.sum() / tests.sum()
            low, high = binomtest(int(hits.sum()), int(tests.sum())).proportion_ci()
            se = (hits - rate * tests).std(ddof=1) * len(tests) ** 0.5 / tests.sum()
            half = t.ppf(0.975, len(tests) - 1) * se
            low, high = max(0, min(low, rate - half)), max(high, rate + half)
            row[str(n)] |= dict(tests=int(tests.sum()), rate=rate, low=low, high=high)
    return row


def seed(rng):
    return {"random_state": int(rng.integers(2**31))}


def cohort(n, rng, genes=500):
    """Heavy-tailed genes, and clinical variables of which age is prognostic."""
    x = named(rng.standard_t(5, (n, genes)))
    age = rng.normal(size=n)
    sheet = pd.DataFrame(clinical(x.index, rng, 0.9 + 0.5 * age)).assign(age=age)
    return x, sheet


def on_cohort(test, genes=500):
    return lambda n, rng: test(*cohort(n, rng, genes), rng)


def on_counts(test):
    def draw(n, rng):
        from bench_differential import simulate

        return test(simulate(n, 400, rng, changed=0)).table["p"]

    return draw


def on_sets(test, survival=False, **options):
    """100 sets of 10 genes that correlate within their set."""

    def draw(n, rng):
        x, sheet = cohort(n, rng, 1000)
        x += 0.6 * np.repeat(rng.normal(size=(n, 100)), 10, axis=1)
        sets = dict(enumerate(x.columns.to_numpy().reshape(100, 10).tolist()))
        outcome = sheet[["time", "event"]] if survival else sheet["groups"]
        call = getattr(ro.pathways, test)
        return call(x, outcome, sets, sheet["age"], **options).table["p"]

    return draw


def gene_list(test):
    """Independent genes, as these tests assume, ranked by limma."""

    def draw(n, rng):
        x, sheet = cohort(n, rng, 2000)
        ranks = ro.differential.limma(x, sheet["groups"]).table["statistic"]
        sets = dict(enumerate(x.columns.to_numpy().reshape(100, 20).tolist()))
        return test(ranks, sets).table["p"]

    return draw


def on_studies(test, spread=0.0):
    """Three studies of n; `spread` is the variance of a gene's effect between them."""

    def draw(n, rng):
        v = pd.DataFrame(np.full((3, 1000), 4 / n))
        return test(rng.normal(size=v.shape) * np.sqrt(v + spread), v).table["p"]

    return draw


def meta_scan(n, rng):
    parts = [cohort(n, rng, 300) for _ in range(3)]
    build = partial(ro.Cohort, time="time", event="event")
    return ro.meta.scan([build({"x": x}, clinical=s) for x, s in parts]).table["p"]


def subtypes(n, rng):
    from bench_subtypes import p_value

    layers = {name: ro.simulate.Layer(features=60, drivers=15) for name in "ab"}
    drawn = ro.simulate.cohort(n, 1, layers=layers, gradient="uniform", **seed(rng))
    return p_value(drawn.cohort)


def nbs(n, rng):
    from bench_nbs import weigh_evidence, without_subtypes

    graph = small_network()
    table = without_subtypes("varying burden", graph, n, seed(rng)["random_state"])
    return weigh_evidence(table, graph.adjacency, **seed(rng)).count(0.05) > 1


@cache
def small_network():
    from bench_nbs import hallmark_network, read_graph

    return read_graph(hallmark_network(8), [])


def as_cohort(x, sheet):
    kept = sheet[["time", "event", "age"]]
    return ro.Cohort({"x": x}, clinical=kept, time="time", event="event")


def validate(n, rng):
    """Real subtypes here, and only a flat gradient between them in the other cohort."""
    labels, line = pd.Series(np.arange(60) % 2), np.arange(60) < 30
    ours = ro.Cohort(
        {"rna": pd.DataFrame(rng.normal(np.outer(labels - 0.5, 2 * line)))}
    )
    expected = rng.uniform(-1, 1, (n, 1)) * line
    other = pd.DataFrame(rng.normal(expected), range(100, 100 + n))
    return ro.subtypes.validate(ours, labels, other, draws=99, **seed(rng)).p_value


def somatic(test, shift=0.0):
    def draw(n, rng):
        from bench_mutations import DRIVERS, PASSENGERS, cohort

        table, groups = cohort(n, rng, hypermutated=0.1, shift=shift)
        return test(table, groups, DRIVERS + PASSENGERS).table["p"]

    return draw


def padma(n, rng):
    """Typical new patients, against a base of n."""
    x = named(rng.standard_t(5, (n + 50, 100)))
    sets = dict(enumerate(x.columns.to_numpy().reshape(10, 10).tolist()))
    result = ro.pathways.padma({"x": x}, sets, base=x.index[:n])
    return result.patients.loc[x.index[n:], "p"]


def module_traits(n, rng):
    x, sheet = cohort(n, rng, 90)
    x += 2 * np.repeat(rng.normal(size=(n, 3)), 30, axis=1)
    traits = pd.DataFrame(rng.normal(size=(n, 10)), x.index).add_prefix("trait ")
    fit = ro.networks.wgcna(x, 6)
    return ro.networks.module_traits(fit, traits, sheet.time, sheet.event).table["p"]


def on_genotypes(test, frequencies):
    """n cases, and four times as many controls."""

    def draw(n, rng):
        study = ro.genetics.simulate_study(
            n, 4 * n, 1000, frequencies=frequencies, **seed(rng)
        )
        return test(study).table["p"]

    return draw


def on_families(test, markers=0):
    """About n people, in families of 13 on average; the disease is sporadic."""

    def draw(n, rng):
        model = ro.genetics.TraitModel("sporadic", penetrance=0.4, shape=1)
        unlinked = {f"m{number}": 0.5 for number in range(markers)}
        count = round(n / 13)
        return test(
            ro.genetics.simulate_families(model, count, markers=unlinked, **seed(rng)),
            rng,
        )

    return draw


def two_sided(y, v):
    from scipy.special import ndtr

    return 2 * ndtr(-np.abs(y) / np.sqrt(v))


RATES = pd.Series({0: -np.log(0.6) / 70 * 1e5})
TENS = {gene: [f"v{10 * gene + v + 1}" for v in range(10)] for gene in range(100)}
TABLE = [
    Null("subtypes.discover, on a flat gradient", 100, subtypes),
    Null("subtypes.nbs, at varying burden", 40, nbs),
    Null(
        "subtypes.clinical_table",
        100,
        on_cohort(
            lambda x, s, rng: ro.subtypes.clinical_table(
                as_cohort(x, s), s.groups, **seed(rng)
            ).table["p"],
            2,
        ),
    ),
    Null(
        "subtypes.prognosis",
        100,
        on_cohort(
            lambda x, s, rng: (
                ro.subtypes.prognosis(as_cohort(x, s), s.groups, ["age"]).p_value
            ),
            2,
        ),
    ),
    Null("subtypes.validate, on a flat gradient", 150, validate),
    Null(
        "mutations.interactions",
        40,
        somatic(lambda x, _, genes: ro.mutations.interactions(x, genes)),
    ),
    Null(
        "mutations.compare, at unequal burden",
        40,
        somatic(lambda *given: ro.mutations.compare(*given), np.log(3)),
    ),
    Null(
        "survival.logrank",
        300,
        on_cohort(
            lambda _, s, rng: (
                ro.survival.logrank(
                    s.time, s.event, s.batch == 0, permutations=199, **seed(rng)
                ).p_value
            ),
            1,
        ),
    ),
    Null(
        "survival.cox_scan",
        30,
        on_cohort(
            lambda x, s, _: ro.survival.cox_scan(x, s.time, s.event, s.age).table["p"]
        ),
    ),
    Null(
        "survival.cox_scan, 5% carriers",
        20,
        on_cohort(
            lambda x, s, _: ro.survival.cox_scan(x > 2, s.time, s.event, s.age).table[
                "p"
            ],
            200,
        ),
    ),
    Null(
        "risk.evaluate: a gain is claimed",
        30,
        on_cohort(
            lambda x, s, rng: ro.risk.evaluate(as_cohort(x, s), **seed(rng)).improves,
            30,
        ),
    ),
    Null(
        "differential.limma",
        30,
        on_cohort(lambda x, s, _: ro.differential.limma(x, s.groups, s.age).table["p"]),
    ),
    Null(
        "differential.voom",
        20,
        on_counts(lambda x: ro.differential.voom(x, x.index % 2)),
    ),
    Null(
        "differential.negative_binomial",
        20,
        on_counts(lambda x: ro.differential.negative_binomial(x, x.index % 2)),
    ),
    Null(
        "reference.signature",
        15,
        on_counts(lambda x: ro.reference.signature(x[1::2], x[::2])),
    ),
    Null(
        "batch.diagnose",
        200,
        on_cohort(
            lambda x, s, rng: (
                ro.batch.diagnose(
                    x, s.batch, s.groups, permutations=39, **seed(rng)
                ).p_value
            ),
            20,
        ),
    ),
    Null(
        "meta.pool, unequal true effects",
        15,
        on_studies(lambda y, v: ro.meta.pool(y, v), 0.05),
    ),
    Null(
        "meta.combine_p",
        15,
        on_studies(lambda y, v: ro.meta.combine_p(two_sided(y, v))),
    ),
    Null("meta.combine_ranks", 15, on_studies(lambda y, _: ro.meta.combine_ranks(y))),
    Null("meta.scan", 10, meta_scan),
    Null("pathways.global_test", 20, on_sets("global_test", permutations=199)),
    Null(
        "pathways.global_test, survival",
        20,
        on_sets("global_test", True, permutations=199),
    ),
    Null("pathways.camera", 20, on_sets("camera")),
    Null("pathways.combine_p", 20, on_sets("combine_p", permutations=199)),
    Null("pathways.gsea_samples", 20, on_sets("gsea_samples", permutations=199)),
    Null(
        "pathways.gsea, independent genes",
        20,
        gene_list(lambda ranks, sets: ro.pathways.gsea(ranks, sets)),
    ),
    Null(
        "pathways.ora, independent genes",
        20,
        gene_list(
            lambda ranks, sets: ro.pathways.ora(
                ranks.nlargest(200).index, sets, ranks.index
            )
        ),
    ),
    Null("pathways.padma: a patient is flagged", 30, padma),
    Null(
        "networks.wgcna: any module",
        40,
        on_cohort(lambda x, *_: not ro.networks.wgcna(x).table.empty, 150),
    ),
    Null(
        "networks.relevance: any edge",
        100,
        on_cohort(lambda x, *_: not ro.networks.relevance(x).table.empty, 50),
    ),
    Null(
        "networks.ggm: any edge",
        100,
        on_cohort(lambda x, *_: not ro.networks.ggm(x).table.empty, 50),
    ),
    Null("networks.module_traits", 20, module_traits),
    Null(
        "genetics.association",
        10,
        on_genotypes(lambda study: ro.genetics.association(study), (0.01, 0.5)),
    ),
    Null(
        "genetics.burden",
        10,
        on_genotypes(lambda study: ro.genetics.burden(study, TENS), (0.001, 0.005)),
    ),
    Null(
        "genetics.kinship_test",
        40,
        on_families(
            lambda f, rng: ro.genetics.kinship_test(f, 199, **seed(rng)).p_value
        ),
    ),
    Null(
        "genetics.standardised_incidence",
        40,
        on_families(
            lambda f, _: ro.genetics.standardised_incidence(f, RATES).table["p"][
                "first"
            ]
        ),
    ),
    Null(
        "genetics.tdt", 10, on_families(lambda f, _: ro.genetics.tdt(f).table["p"], 20)
    ),
    Null(
        "genetics.allele_sharing",
        6,
        on_families(
            lambda f, rng: ro.genetics.allele_sharing(
                f, n_simulations=39, **seed(rng)
            ).table["p"],
            10,
        ),
    ),
]
NULLS = {null.name: null for null in TABLE}
