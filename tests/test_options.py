"""Options that no tutorial needs must still do what their docstrings say."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score as ari
from studies import GENES, Study

import rare_omics as ro
from rare_omics import genetics, networks, pathways, subtypes

S = Study(0)


def test_counts_need_not_be_normalised():
    counts, reads = S.counts, S.counts.sum(axis=1)
    plain = ro.differential.library_sizes(counts, normalise=None)
    assert_allclose(plain["effective"], reads)
    prior = 5 * reads / reads.mean()
    expected = np.log2(1e6 * counts.add(prior, axis=0).div(reads + 2 * prior, axis=0))
    logged = ro.differential.log_cpm(counts, prior_count=5, normalise=None)
    assert_allclose(logged, expected)
    # Group b has more of the first genes, so by totals alone the others seem to fall.
    for test in (ro.differential.voom, ro.differential.negative_binomial):
        tmm, none = (
            test(counts, S.groups, normalise=each).table["estimate"][24:].median()
            for each in ("tmm", None)
        )
        assert none < tmm - 0.1


@pytest.mark.parametrize("name", ["combat", "remove", "diagnose"])
def test_the_check_for_logarithms_can_be_waived(name):
    run = getattr(ro.batch, name)
    with pytest.raises(ro.InputError, match="log"):
        run(2**S.x, S.batch)
    found = run(2**S.x, S.batch, check_scale=False)
    assert np.isfinite(getattr(found, "table", found)).all(axis=None)


def test_a_floor_raises_pooled_p_values():
    arguments = S.effects.iloc[:, :3], S.shares.iloc[:, :3]
    plain = ro.meta.pool(*arguments).table["p"]
    floored = ro.meta.pool(*arguments, p_floor=pd.Series({"G00": 0.999, "G01": 0.0}))
    assert floored.table["p"].tolist() == [0.999, *plain[1:]]


def test_knapp_hartung_can_be_chosen_for_power():
    plan = {"n": 20, "effect": 0.4, "design": "meta", "studies": 4, "tau2": 0.02}
    default, strict, plain = (
        ro.power.power(**plan, knapp_hartung=each) for each in (None, True, False)
    )
    z = 0.4 / np.sqrt((2 / 20 + 0.02) / 4)
    assert strict < default < plain == pytest.approx(stats.norm.sf(1.96 - z), abs=0.02)


def test_the_detectable_effect_can_be_a_ratio():
    scan = np.ones(10), np.full(10, 0.2), "an effect"
    plain, ratio = (
        float(
            ro.power.detectable_note(*scan, exponentiate=each)[0]
            .split(" of ")[-1]
            .split()[0]
            .rstrip(".,")
        )
        for each in (False, True)
    )
    assert ratio == pytest.approx(np.exp(plain), rel=0.03)


def test_penetrance_is_the_risk_by_a_chosen_age():
    def model(age, risk):
        return genetics.TraitModel(
            frequency=0.01,
            penetrance=risk(0.8),
            phenocopy=risk(0.02),
            shape=2,
            by_age=age,
        )

    # Two descriptions of the same Weibull curves.
    models = model(70, float), model(35, lambda risk: 1 - (1 - risk) ** 0.25)
    families = genetics.simulate_families(models[0], 6, min_affected=2)
    first, second = (genetics.log_likelihood(families, each) for each in models)
    assert_allclose(first, second)
    late, early = (
        genetics.segregation(
            families, "dominant", frequency=0.01, by_age=age
        ).table.iloc[0]
        for age in (70, 50)
    )
    hazards = np.log1p(-early.estimate) / np.log1p(-late.estimate)
    assert hazards == pytest.approx((50 / 70) ** late["shape"], rel=0.02)


def test_linkage_power_rests_on_who_is_available():
    pedigree, model = S.pedigree.value, S.trait.value
    everyone = genetics.expected_lod(pedigree, model, n_simulations=10, threshold=0.1)
    one = genetics.expected_lod(
        pedigree, model, available=pedigree.table.index[:1], n_simulations=2
    )
    assert one.table["typed"].sum() == 1
    assert_allclose(one.maxima, 0, atol=1e-9)
    assert everyone.power == np.mean(everyone.maxima >= 0.1) > 0


def test_one_strand_settles_ambiguous_alleles():
    first = pd.DataFrame(
        {"effect_allele": "A", "other_allele": "T", "frequency": 0.5}, ["v"]
    ).assign(estimate=1.0, se=0.5)
    clear = first.rename({"v": "w"}).assign(other_allele="G")
    second = first.assign(effect_allele="T", other_allele="A")
    studies = {"a": pd.concat([first, clear]), "b": pd.concat([second, clear])}
    assert np.isnan(genetics.align_alleles(studies).effects.at["b", "v"])
    assert genetics.align_alleles(studies, same_strand=True).effects.at["b", "v"] == -1


def test_the_limits_of_genotype_quality_control():
    study = genetics.simulate_study(20, 40, 3000, frequencies=(0.2, 0.5))
    dosages, status = study.dosages().astype(float), study.people["affected"]
    dosages.iloc[1] = dosages.iloc[0]  # one person twice
    dosages.iloc[2, :450] = np.nan
    dosages.iloc[:, -1] = 1  # everyone is heterozygous
    data = genetics.Genotypes.from_table(dosages, study.variants)
    strict = genetics.quality_control(data, status)
    assert sorted(set(strict.people["failed"][:3])) == ["", "call rate", "relatedness"]
    assert strict.table["failed"].iloc[-1] == "Hardy-Weinberg"
    lenient = genetics.quality_control(
        data, status, min_person_call_rate=0.8, min_hwe_p=0, max_kinship=0.6
    )
    assert (lenient.people["failed"] == "").all() and (
        lenient.table["failed"] == ""
    ).all()
    notes = genetics.ancestry(data, max_variants=100).notes
    assert "Used 100 common" in " ".join(notes)


def test_rarely_mutated_genes_are_not_tested():
    table = S.mutations.iloc[:, 20:24].copy()
    table["G20"] = (np.arange(40) < 6) * 1
    for least in (6, 7):
        pairs = ro.mutations.interactions(table, min_mutated=least).table
        compared = ro.mutations.compare(table, S.groups, min_mutated=least).table
        assert len(pairs) == (6 if least == 6 else 3)
        assert ("G20" in compared.dropna(subset="p").index) == (least == 6)


def test_a_stated_shrinkage_gives_the_shrunken_inverse():
    inverse = np.linalg.inv(0.7 * S.few.corr() + 0.3 * np.eye(6))
    expected = -inverse / np.sqrt(np.outer(np.diag(inverse), np.diag(inverse)))
    edges = networks.ggm(S.few, shrinkage=0.3, correlation="pearson", fdr=0.5).table
    places = (S.few.columns.get_indexer(edges[end]) for end in ("source", "target"))
    assert len(edges)
    assert_allclose(edges["estimate"], expected[tuple(places)], atol=1e-6)


def test_a_stricter_bic_gives_fewer_edges():
    loose, strict = (networks.glasso(S.x.iloc[:, 6:18], gamma=g) for g in (0, 1))
    assert len(strict.table) < len(loose.table)


def test_the_soft_threshold_is_the_lowest_power_that_fits():
    options = {"x": ro.datasets.acc(), "layer": "rna", "powers": [7, 2, 6, 4]}
    low, high = (networks.soft_threshold(**options, r2=r2) for r2 in (0.1, 0.6))
    assert list(low.table.index) == [2, 4, 6, 7] and low.power < high.power
    for found in (low, high):
        assert found.power == (found.table["r2"] >= found.r2).idxmax()


def test_genes_outside_the_tree_and_the_precision_of_modules():
    options = {"x": ro.datasets.acc(), "layer": "rna", "power": 8, "min_size": 10}
    members = {
        rest: networks.wgcna(**options, rest=rest, prune=False).modules > 0
        for rest in ("none", "branch", "nearest")
    }
    assert members["none"].sum() < members["branch"].sum() <= members["nearest"].sum()
    single, double = (
        networks.wgcna(**options, precision=each).modules
        for each in ("single", "double")
    )
    assert single.equals(double)


def test_normal_scores_undo_a_skewed_scale():
    skewed = np.exp(3 * S.few.iloc[:, :3])
    normalised, raw = (
        networks.bayesian_network(skewed, normalise=each, rounds=0).table["estimate"]
        for each in (True, False)
    )
    assert not np.isclose(normalised.sum(), raw.sum(), atol=0.05)
    cubed = networks.bayesian_network(skewed**3, rounds=0).table["estimate"]
    assert_allclose(cubed, normalised)


@pytest.mark.parametrize(
    "name", ["camera", "global_test", "gsea_samples", "gsea", "ora", "ssgsea", "padma"]
)
def test_sets_above_the_size_limit_are_not_tested(name):
    sets = {"small": list(GENES[:10]), "large": list(GENES[10:21])}
    arguments = {
        "gsea": (S.effects.iloc[0], sets),
        "ora": (GENES[:9], sets, GENES),
        "ssgsea": (S.x, sets),
        "padma": ({"rna": S.x}, sets),
    }.get(name, (S.x, S.clinical["age"], sets))
    status = getattr(pathways, name)(*arguments, max_size=10).table["status"]
    assert status["small"] == "tested" != status["large"]


def test_the_global_test_can_standardise_genes():
    scaled = S.x * np.geomspace(0.1, 1, 60)
    first, second = (
        pathways.global_test(x, S.groups, S.sets, standardise=on, p_value="asymptotic")
        for x, on in ((scaled, True), (S.x / S.x.std(), False))
    )
    assert_allclose(first.table["p"], second.table["p"], rtol=1e-6)


@pytest.mark.parametrize("name", ["analyse", "combine_p", "gsea_samples"])
def test_the_kind_of_outcome_can_be_stated(name):
    grade = pd.Series(np.arange(40) % 3 + 1, S.x.index)
    stated, inferred = (
        getattr(pathways, name)(S.x, each, S.sets, permutations=99, **options).table
        for each, options in (
            (grade, {"kind": "continuous"}),
            (grade + 1e-7 * np.arange(40), {}),
        )
    )
    assert_allclose(stated["p"], inferred["p"], atol=0.011)


def test_padma_leaves_out_features_that_hardly_vary():
    quiet = S.x.assign(G00=S.x["G00"] / 20)
    kept, dropped = (
        pathways.padma({"rna": quiet}, S.sets, min_variance=each)
        for each in (1e-4, 0.01)
    )
    assert_allclose(kept.scores, pathways.padma({"rna": S.x}, S.sets).scores)
    without = pathways.padma({"rna": S.x.drop(columns="G00")}, S.sets)
    assert_allclose(dropped.scores, without.scores)
    assert len(kept.plot(pathways=2).get_yticks()) == 2


def test_mfa_maps_take_other_axes_and_name_fewer_patients():
    fit = ro.mfa.fit({"rna": S.x, "few": S.few})
    assert len(fit.plot(named=5).texts) == len(fit.plot(named=1).texts) + 4
    ax = fit.plot_partial("P03", axes=(2, 3))
    assert "2" in ax.get_xlabel().split() and "3" in ax.get_ylabel().split()


def test_the_limits_on_purity_and_fold_change():
    purity = pd.Series(np.linspace(0.41, 0.8, 40), S.counts.index)
    options = {"purity": purity, "min_purity": 0.505, "outliers": None}
    flags = ro.reference.quality_control(S.counts, **options).table["flag"]
    assert list(flags.index[flags == ""]) == list(purity.index[10:])
    chosen = ro.reference.select(S.counts, S.normals, S.sites, **options)
    assert list(chosen.tumors) == list(purity.index[10:])
    table = ro.reference.signature(S.counts, S.normals, min_change=0.4, k=0).table
    called = table["direction"].isin(["up", "down"])
    assert called.equals((table["estimate"].abs() > 0.4) & (table["q"] < 0.001))
    assert table["estimate"][called].abs().min() < 1


def test_risk_models_take_limits_and_penalties():
    cohort = S.cohort.value
    few = ro.risk.Components(
        clinical=["age"], max_features=7, n_components=1, n_features=3
    )
    coefficients = few.fit(cohort).coef_["rna"]
    assert set(coefficients.index) == set(S.x.var().nlargest(7).index)
    assert (coefficients != 0).sum() == 3
    options = {"clinical": ["age"], "penalties": 8, "folds": 3, "stop_early": False}
    path = ro.risk.path(cohort, layer_penalties={"rna": 1000}, **options).coefficients
    assert set(path.columns.unique("layer")) == {"clinical", "protein"}


def test_the_check_for_leaks_can_be_waived():
    clinical = S.clinical[["time", "event"]].assign(marker=S.time * 30.4)
    cohort = ro.Cohort({"rna": S.few}, clinical=clinical, time="time", event="event")
    with pytest.raises(ro.InputError, match="marker"):
        ro.risk.Penalised(clinical=["marker"]).fit(cohort)
    waived = ro.risk.Penalised(clinical=["marker"], check_leaks=False).fit(cohort)
    assert waived.score(cohort) > 0.95


@pytest.mark.parametrize("linkage", ["single", "complete"])
def test_the_final_linkage_cuts_the_consensus(linkage):
    options = {"k": 5, "rounds": 200, "final_linkage": linkage}
    noise = S.x.iloc[:, 30:]
    for found in (
        subtypes.consensus_cluster(noise, **options, nulls=1),
        subtypes.consensus(S.cohort.value, **options, nulls=1).details,
    ):
        apart = squareform(1 - found.matrix(5).to_numpy(), checks=False)
        tree = hierarchy.linkage(apart, linkage)
        assert ari(found.labels[5], hierarchy.cut_tree(tree, 5)[:, 0]) == 1


def test_confidence_decides_who_stays_unassigned():
    weak = S.x.iloc[:, :3] + np.random.default_rng(0).normal(size=(40, 3))
    new = ro.Cohort({"rna": weak.rename("new {}".format)})
    cohort, unassigned = ro.Cohort({"rna": weak}), []
    for confidence in (0, 0.95):
        learnt = subtypes.transfer(cohort, S.groups, confidence=confidence)
        tested = subtypes.validate(
            cohort, S.groups, new, confidence=confidence, draws=19
        )
        assigned = learnt.classifier.assign(new, confidence=confidence)
        for table in (learnt.predictions, tested.table, assigned.table):
            assert (table["probability"][table["subtype"].notna()] >= confidence).all()
            unassigned.append((table["reason"] == "doubtful").sum())
    assert not any(unassigned[:3]) and all(unassigned[3:])


@pytest.mark.parametrize("method", [subtypes.jnmf, subtypes.inmf])
def test_the_threshold_for_modules(method):
    loose, strict = (
        method(S.cohort.value, 2, starts=2, threshold=z).details.modules for z in (1, 2)
    )
    assert 1 <= loose["z"].min() < 2 <= strict["z"].min()


def test_a_larger_delta_makes_splits_fuzzier():
    crisp, fuzzy = (
        subtypes.maskmeans.split_tree(
            S.cohort.value, S.groups, max_k=3, fuzzy=True, delta=delta, starts=2
        ).memberships(3)
        for delta in (1.1, 3)
    )
    assert fuzzy.max(axis=1).mean() < 0.9 < crisp.max(axis=1).mean()


METHODS = {
    "icluster": {},
    "intnmf": {"starts": 2},
    "jnmf": {"starts": 2},
    "inmf": {"starts": 2},
    "isubgen": {"rounds": 10},
    "consensus": {"rounds": 10, "nulls": 1},
    "coca": {"rounds": 10, "layer_k": 2},
    "snf": {},
}


@pytest.mark.parametrize("name", ["discover", *METHODS])
def test_subtyping_keeps_only_the_most_variable_features(name):
    cohort, options = S.cohort.value, METHODS.get(name, {})
    fit = getattr(subtypes, name)(cohort, 2, max_k=2, max_features=15, **options)
    used = set(fit.drivers.query("layer == 'rna' and tested")["feature"])
    assert used == set(S.x.var().nlargest(15).index)


@pytest.mark.parametrize("name", [*METHODS, "aggregate", "split", "compare"])
def test_the_level_and_the_need_for_two_layers_reach_the_verdict(name):
    """Only one layer sees the groups."""
    cohort = ro.Cohort({"rna": S.x.iloc[:, :40], "noise": S.x.iloc[:, 40:]})

    def run(**options):
        if name == "compare":
            options |= {"methods": ["icluster", "snf"], "repeats": 0, "max_k": 2}
            return subtypes.compare(cohort, 2, **options).consensus
        options |= {"k": 2, "test": True}
        if name in METHODS:
            return getattr(subtypes, name)(cohort, max_k=2, **METHODS[name], **options)
        return getattr(subtypes.maskmeans, name)(cohort, S.groups, **options)

    assert run(multi_omic=False).p_value < 0.05 < run().p_value
    with pytest.raises(ro.InputError, match="alpha"):
        run(alpha=0.99)


def test_the_verdict_is_reached_at_the_stated_level():
    between, noise = 0, np.random.default_rng(0).normal(size=(40, 12))
    for size in (1, 1.25, 1.5, 2, 4):
        cohort = ro.Cohort({"rna": S.x.iloc[:, :12] + size * noise})
        fit = subtypes.icluster(cohort, 2, test=True, max_k=2, alpha=0.5)
        assert (fit.verdict == "unsupported") == (fit.p_value > 0.5)
        between += 0.05 < fit.p_value <= 0.5
    assert between
