"""Gene-set tests: error rates, invariance and bad input."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rare_omics as ro
from rare_omics import InputError
from rare_omics.pathways import (
    analyse,
    camera,
    combine_p,
    global_test,
    gsea,
    gsea_samples,
    ora,
    ssgsea,
)

PATIENTS = [f"P{i:02}" for i in range(30)]
GROUPS = pd.Series(["a", "b"] * 15, PATIENTS)
TESTS = {
    "global": partial(global_test, permutations=199),
    "gamma": partial(combine_p, permutations=199),
    "gsea": partial(gsea_samples, permutations=199),
    "camera": camera,
}


def correlated(count, rng):
    activity = np.repeat(rng.normal(size=(30, count)), 10, axis=1)
    genes = [f"G{i}" for i in range(10 * count)]
    x = pd.DataFrame(0.6 * activity + rng.normal(size=activity.shape), PATIENTS, genes)
    return x, {f"S{i}": genes[10 * i : 10 * i + 10] for i in range(count)}


@pytest.fixture(scope="module")
def small():
    return correlated(8, np.random.default_rng(0))


@pytest.mark.parametrize("test", ["global", "gamma"])
def test_uneven_gaps_do_not_turn_a_batch_into_an_association(test):
    rng = np.random.default_rng(0)
    x, sets = correlated(300, rng)
    batch = (GROUPS == "b") ^ (np.arange(30) < 6)
    gaps = (rng.random(x.shape) < 0.4) & (batch & (GROUPS == "b")).to_numpy()[:, None]
    x = x.add(6 * batch, axis=0).mask(gaps).assign(G0=np.nan)
    assert (TESTS[test](x, GROUPS, sets, batch).table.p < 0.05).mean() < 0.09


@pytest.mark.parametrize(
    ("test", "kind"),
    [(test, kind) for test in TESTS for kind in ("binary", "survival")]
    + [("global", "multi-class"), ("gamma", "multi-class"), ("global", "continuous")],
)
def test_level_holds_with_correlated_genes_and_a_confounder(test, kind):
    rng = np.random.default_rng(1)
    x, sets = correlated(600, rng)
    age = pd.Series(rng.normal(size=30), PATIENTS)
    x += np.outer(age, np.repeat(rng.normal(size=600), 10))
    latent = age + rng.normal(size=30)
    outcome = {
        "binary": latent > 0,
        "continuous": np.exp(latent),
        "multi-class": pd.qcut(latent, 3, labels=list("abc")),
        "survival": pd.DataFrame(
            {"time": np.exp(-latent).clip(upper=2), "event": latent > -0.7}
        ),
    }[kind]
    assert 0.02 < (TESTS[test](x, outcome, sets, age).table.p < 0.05).mean() < 0.08


@pytest.mark.parametrize("test", TESTS)
def test_order_and_workers_do_not_matter(small, test):
    x, sets = small
    x = x.round()
    x["G1"] = x["G25"] = x["G0"]
    options = {} if test == "camera" else {"permutations": 800}
    first = TESTS[test](x, GROUPS, sets, **options)
    reversed_sets = {name: sets[name][::-1] for name in reversed(sets)}
    options |= {"n_jobs": 2} if options else {}
    second = TESTS[test](
        x.iloc[::-1, ::-1],
        GROUPS.sample(frac=1, random_state=0),
        reversed_sets,
        **options,
    )
    assert_frame_equal(first.table, second.table.loc[list(sets)])


def test_tied_ranks_depend_on_neither_order_nor_names(small):
    x, sets = small
    ranks = x.iloc[0].round()
    first = gsea(ranks, sets, population=30).table
    assert_frame_equal(first, gsea(ranks[::-1], sets, population=30, n_jobs=2).table)
    renamed = {name: [gene[::-1] for gene in genes] for name, genes in sets.items()}
    second = gsea(ranks.rename(lambda gene: gene[::-1]), renamed, population=30).table
    assert_frame_equal(first[["es", "nes", "p"]], second[["es", "nes", "p"]])
    scores = ssgsea(x.round().rename(columns=lambda gene: gene[::-1]), renamed).scores
    assert_frame_equal(ssgsea(x.round(), sets).scores, scores)


@pytest.mark.parametrize("test", TESTS)
def test_a_planted_set_is_found_and_untestable_sets_are_marked(small, test):
    x, sets = small
    x = x.assign(flat=1.0)
    x.loc[GROUPS == "b", sets["S3"]] += 2
    x.iloc[0, 0] = np.nan
    odd = {
        "absent": ["X", "Y"],
        "empty": [],
        "one": ["G0", "flat"],
        "$half$": ["G0", "G1", "G1", "X", "Y"],
    }
    result = TESTS[test](x, GROUPS, sets | odd)
    table = result.table
    assert (
        table.p.idxmin() == "S3" and table.get("direction", {"S3": "up"})["S3"] == "up"
    )
    assert list(table.status[-4:]) == ["no gene measured"] * 2 + ["too small", "tested"]
    assert table.q.isna().sum() == 3 and table.matched["$half$"] == 0.5
    assert result.null in result.summary and "constant gene: flat" in repr(result)
    result.plot().figure.canvas.draw()


def test_gene_lists_as_people_type_them():
    sets = {"s": ["TP53", "MDM2", "BAX", 7157]}
    universe = ["TP53", "MDM2", "BAX", "7157", *"ABCDEFGH"]
    clean = ora(["TP53", "MDM2", "7157"], sets, universe).table
    for typed in ([" TP53", "MDM2 ", "MDM2", None, 7157.0], ["Tp53", "mdm2", "7157"]):
        assert_frame_equal(ora(typed, sets, universe).table, clean)
    assert "outside the universe: Z" in ora(["TP53", "Z"], sets, universe).notes[0]


def test_a_cohorts_batch_and_annotation_are_used(small):
    x, sets = small
    batch = pd.Series([1] * 12 + [2] * 3 + [1] * 3 + [2] * 12, PATIENTS)
    clinical = pd.DataFrame({"batch": batch, "group": ["a"] * 15 + ["b"] * 15})
    probes = x.add(5 * batch, axis=0).add_suffix("_at")
    features = {"rna": pd.DataFrame({"gene": x.columns}, probes.columns)}
    cohort = ro.Cohort(
        {"rna": probes}, clinical=clinical, batch="batch", features=features
    )
    assert analyse(cohort, "group", sets).table.q.min() > 0.05
    assert "80% of the time" in analyse(cohort, "group", sets).notes[-1]
    with pytest.raises(InputError, match="confounded"):
        analyse(cohort, "batch", sets)


def test_counts_are_normalised_and_lost_patients_are_named(small):
    x, sets = small
    counts = (100 * 2**x).round().mul(np.where(GROUPS == "a", 1, 10), axis=0)
    result = analyse(counts, GROUPS[1:], sets)
    assert result.table.q.min() > 0.05
    assert "P00" in result.notes[0] and "library size" in result.notes[1]


def test_running_sum_plot_peaks_at_the_score(small):
    x, sets = small
    result = gsea(x.iloc[0].round(), sets, population=20)
    for name, es in result.table.es.items():
        heights = np.array(result.plot_running_sum(name).lines[-1].get_ydata())
        assert np.abs(heights).max() == pytest.approx(abs(es))
    with pytest.raises(InputError, match="Try: S1"):
        result.plot_running_sum("s1")
    assert result.grouped(q=0).empty


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, sets: analyse(x.T, GROUPS, sets), "transposed"),
        (lambda x, sets: analyse(x, GROUPS, {"s": ["ENSG1", "ENSG2"]}), "ENSG1.*G0"),
        (lambda x, sets: analyse(x, GROUPS, {"s": "G1"}), "list of genes"),
        (lambda x, sets: analyse(x, GROUPS, ["G1"]), "dictionary"),
        (lambda x, sets: analyse(x, GROUPS, sets, min_size=50), "8 too small"),
        (lambda x, sets: analyse(x, ["a"] * 30, sets), "1 level"),
        (lambda x, sets: analyse(x, PATIENTS, sets), "30 levels"),
        (lambda x, sets: analyse(x, "stage", sets), "Pass a Cohort"),
        (lambda x, sets: analyse(x[:3], GROUPS, sets), "too few"),
        (lambda x, sets: analyse(x, GROUPS, sets, GROUPS), "confounded"),
        (lambda x, sets: analyse(x, x.abs().assign(time=1, event=0), sets), "0 events"),
        (
            lambda x, sets: analyse(x, list("abc") * 10, sets, null="competitive"),
            "direction",
        ),
        (lambda x, sets: analyse(ro.Cohort({"a": x, "b": x}), GROUPS, sets), "layer="),
        (lambda x, sets: gsea(list(x), sets), "Series"),
        (lambda x, sets: gsea(x.iloc[0] / 0, sets), "infinite"),
        (lambda x, sets: gsea(x.iloc[0] * 0, sets), "distinct"),
        (lambda x, sets: gsea(x.iloc[0].rename({"G1": "G0"}), sets), "duplicate"),
        (lambda x, sets: ora([], sets, x.columns), "empty"),
        (lambda x, sets: ora(x.columns, sets, x.columns), "whole universe"),
        (lambda x, sets: ora(["G1"], sets, None), "universe must be"),
    ],
)
def test_bad_input_is_explained(small, call, message):
    with pytest.raises(InputError, match=message):
        call(*small)


@pytest.fixture(scope="module")
def compared():
    """A differential result of correlated sets; S0 is raised, and S1 lowered."""
    x, sets = correlated(150, np.random.default_rng(5))
    x += np.outer(GROUPS == "b", np.repeat([2.5, -2.5, 0], [10, 10, 1480]))
    return x, sets, ro.differential.limma(x, GROUPS)


def test_gsea_allows_for_correlation_and_keeps_the_textbook_p(compared):
    _, sets, found = compared
    table = gsea(found, sets, population=30).table
    assert table.direction[table.q < 0.05].to_dict() == {"S0": "up", "S1": "down"}
    assert (table.adjusted_p[2:] < 0.05).mean() < 0.08 < (table.p[2:] < 0.05).mean() / 2
    assert table.correlation.median() == pytest.approx(0.36 / 1.36, abs=0.04)
    bare = gsea(found.table.statistic, sets, population=30).table
    assert (bare.p == table.p).all() and (bare.q[2:] > 0.05).all()
    assert (bare.adjusted_p[2:] < 0.05).mean() < 0.08


def test_ora_takes_a_result(compared):
    x, sets, found = compared
    table, listed = (
        ora(found, sets).table,
        ora(found.significant().index, sets, x.columns),
    )
    assert (table.p == listed.table.p).all() and (table.adjusted_p >= table.p).all()
    assert list(table.index[table.q < 0.05]) == ["S0", "S1"]
    assert ora(found, sets, direction="down").table.q.idxmin() == "S1"
    assert (table.odds_ratio_low <= table.odds_ratio).all()
    assert (table.odds_ratio <= table.odds_ratio_high).all()
    three = ro.differential.limma(x, GROUPS.mask(np.arange(30) < 6, "c"))
    assert set(ora(three, sets).table.q.nsmallest(2).index) == {"S0", "S1"}
    with pytest.raises(InputError, match="needs a direction"):
        gsea(three, sets)


def test_results_of_counts_give_both_directions():
    rng, change = np.random.default_rng(1), np.repeat([3, 1 / 3, 1], [20, 20, 360])
    means = np.where((GROUPS == "b").to_numpy()[:, None], 200 * change, 200)
    counts = pd.DataFrame(rng.negative_binomial(10, 10 / (10 + means)), PATIENTS)
    sets = {"raised": range(20), "lowered": range(20, 40)}
    for found in (
        ro.differential.negative_binomial(counts, GROUPS),
        ro.reference.signature(
            counts[1::2], counts[::2], counts[:2].add_prefix("x", axis=0) + 1
        ),
    ):
        for given in found, found.table.statistic:
            table = gsea(given, sets, population=20).table
            assert list(table.direction[table.q < 0.05]) == ["up", "down"]


def test_infinite_ranks_go_to_the_ends(small):
    x, sets = small
    ranks = x.iloc[0].mask(x.columns == "G3", -np.inf)
    result = gsea(ranks, sets, population=20)
    assert result.ranks.index[-1] == "G3" and "G3" in result.notes[0]


def test_the_reference_group_can_be_chosen(small):
    first, second = (camera(*small[:1], GROUPS, small[1], reference=r) for r in "ab")
    assert np.allclose(first.table.statistic, -second.table.statistic)
    assert "higher in a than b" in second.methods


def test_the_published_variants_give_the_textbook_p_values():
    cohort, sets = ro.datasets.leukaemia(), ro.datasets.gene_sets()
    genes = ro.differential.limma(cohort, "lineage")
    for test in ro.pathways.ora, ro.pathways.gsea:
        found = test(genes, sets, variant="published")
        assert np.allclose(found.table["q"], ro.fdr(found.table["p"]))
        assert "not adjusted for correlation" in found.methods
    found = ro.pathways.analyse(cohort, "lineage", sets, variant="published")
    assert "asymptotic" in found.methods


def test_a_bare_ranking_expects_each_set_its_own_correlation():
    hallmarks = ro.datasets.gene_sets("hallmark")
    genes = sorted(set().union(*hallmarks.values()))
    ranks = pd.Series(np.random.default_rng(0).normal(size=len(genes)), genes)
    expected = gsea(ranks, hallmarks, population=20).table.correlation
    tight, loose = (
        expected.filter(like=name).item() for name in ("E2F", "UV_RESPONSE_UP")
    )
    assert tight > 5 * loose > 0


@pytest.mark.parametrize("test", [*TESTS, "asymptotic"])
def test_single_precision_gives_the_same_answer_and_is_left_unchanged(small, test):
    x, sets = small
    run = TESTS.get(test, partial(global_test, p_value="asymptotic"))
    single = (x + 8).assign(flat=7.3).astype("float32")
    given = single.copy()
    ours, theirs = (run(each, GROUPS, sets) for each in (single, single.astype(float)))
    assert_frame_equal(ours.table, theirs.table, rtol=1e-3, check_dtype=False)
    assert ours.notes == theirs.notes and single.equals(given)
