from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import rare_omics as ro
from rare_omics.simulate import LAYERS, Layer
from rare_omics.subtypes import discover, icluster
from rare_omics.subtypes._factor_model.factors import fit_factors
from rare_omics.subtypes._factor_model.likelihoods import Block
from rare_omics.subtypes._factor_model.penalties import (
    elastic_net,
    fuse,
    lasso,
    spike_and_slab,
)
from rare_omics.subtypes._verdict.gap_test import Cloud, gap_test


def rebuilt(cohort, layers=None, **changes):
    settings = {"kinds": cohort.kinds, "clinical": cohort.clinical} | changes
    return ro.Cohort(layers or cohort.layers, **settings)


def notes(fit):
    return " ".join(fit.notes)


@pytest.fixture(scope="module")
def planted():
    return ro.simulate.cohort(n=75, missing=0.3, batches=2, effect=1.2)


@pytest.fixture(scope="module")
def fit(planted):
    return discover(planted.cohort)


def test_planted_subtypes_and_drivers_are_found(planted, fit):
    assert (fit.k, fit.verdict) == (3, "supported") and fit.p_value <= 0.01
    assert adjusted_rand_score(planted.labels, fit.labels) > 0.9
    assert np.allclose(fit.probabilities.sum(axis=1), 1)
    assert fit.stability.between(0, 1).all() and fit.stability.mean() > 0.9
    chances = fit.drivers.set_index(["layer", "feature"]).probability
    assert roc_auc_score(planted.drivers, chances[planted.drivers.index]) > 0.95


def test_support_names_the_layer_that_cannot_see_a_split():
    layers = {"blind": Layer(merged=(2, 3)), "sighted": Layer(drivers=45)}
    fit = icluster(
        ro.simulate.cohort(shares=[5, 3, 2], layers=layers, effect=1.3).cohort, 3
    )
    assert fit.support.blind["2 vs 3"] < 1.5 < 3 < fit.support.sighted["2 vs 3"]
    assert fit.support.blind["1 vs 2"] > 3


@pytest.mark.parametrize(
    "kind", ["continuous", "counts", "abundance", "proportion", "binary", "categorical"]
)
def test_each_kind_of_layer_finds_subtypes_alone_despite_gaps(kind):
    cohort, truth, _ = ro.simulate.cohort(
        k=2, layers={"x": Layer(kind, 150, 40)}, effect=1.2
    )
    table = cohort.layers["x"]
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.1)
    assert ro.Cohort({"x": table}).kinds["x"] == kind
    assert (
        adjusted_rand_score(truth, icluster(ro.Cohort({"x": table}), 2).labels) > 0.85
    )


def test_categories_may_be_words():
    cohort, truth, _ = ro.simulate.cohort(
        k=2, layers={"x": Layer("categorical", 80, 40)}
    )
    words = ro.Cohort(
        {"x": cohort.layers["x"].replace({-1: "Loss", 0: "none", 1: "gain "})}
    )
    fit = icluster(words, 2)
    assert adjusted_rand_score(truth, fit.labels) > 0.85
    assert fit.predict(words.subset(words.patients[:1])).iloc[0] == fit.labels.iloc[0]
    figure = fit.plot_drivers(words, "x")
    assert "gain" in [text.get_text() for text in figure.axes[-1].get_legend().texts]


@pytest.mark.parametrize(
    "settings",
    [
        {"nuisance": 0},
        {"nuisance": 0.8, "nuisance_factors": 3},
        {"gradient": "skewed", "missing": 0.4},
        {"gradient": "gaussian", "tail_df": 3},
        {"gradient": "gaussian", "depth": 0.8, "burden": 1.2},
        {"outliers": 4},
        {"batches": 2},
    ],
    ids=str,
)
def test_one_population_gives_one_group(settings):
    cohort = ro.simulate.cohort(n=60, k=1, **settings).cohort
    fit = icluster(cohort)
    assert fit.k == 1 and fit.p_value > 0.05 and (fit.labels == 1).all()
    assert fit.best_split.k > 1 and fit.best_split.verdict == "unsupported"
    assert 3 < fit.detectable < 8 and not fit.drivers.probability.any()
    assert (fit.predict(cohort) == 1).all()


def test_the_gap_test_holds_its_level_on_flat_gradients():
    rng = np.random.default_rng(0)
    clouds = (Cloud(rng.random((40, 2))) for _ in range(200))
    p_values = [
        gap_test(each, 4, draws=39, random_state=seed).p_value
        for seed, each in enumerate(clouds)
    ]
    assert 3 <= (np.array(p_values) <= 0.05).sum() <= 18


@pytest.mark.parametrize("outliers", [3, 5, 6])
def test_a_tight_knot_of_outliers_is_no_gap(outliers):
    points = np.random.default_rng(0).normal(size=(60, 1))
    points[:outliers] = 15
    assert gap_test(Cloud(points), 6).p_value > 0.2


def test_a_block_in_one_layer_is_noted_and_not_claimed():
    layers = LAYERS | {"methylation": Layer("proportion", block=40)}
    cohort = ro.simulate.cohort(k=1, layers=layers).cohort
    fit = icluster(cohort)
    assert fit.k == 1 and "methylation alone splits" in notes(fit)
    assert icluster(cohort, multi_omic=False).k == 2


def test_real_subtypes_are_not_doubled_by_a_block_or_a_gradient():
    layers = LAYERS | {"methylation": Layer("proportion", drivers=36, block=40)}
    cohort, truth, _ = ro.simulate.cohort(
        k=2, layers=layers, gradient="skewed", gradient_size=0.5
    )
    assert adjusted_rand_score(truth, icluster(cohort).labels) > 0.95


@pytest.mark.parametrize("guard", ["annotation", "clinical"])
def test_sex_does_not_pass_for_a_subtype(guard):
    cohort, sex, drivers = ro.simulate.cohort(k=2, layers={"a": Layer(), "b": Layer()})
    assert icluster(cohort).k == 2
    if guard == "clinical":
        cohort = rebuilt(cohort, clinical=sex.map({1: "F", 2: "M"}).to_frame("Gender"))
    else:
        places = drivers.map({True: "chrX", False: "chr1"}).to_frame("chromosome")
        cohort = rebuilt(cohort, features={name: places.loc[name] for name in "ab"})
    fit = icluster(cohort)
    assert fit.k == 1 and ("Gender" if guard == "clinical" else "sex chrom") in notes(
        fit
    )


def two_layers(signal, size=1.5, markers=30, features=200, extra=0):
    rng, layers = np.random.default_rng(0), {}
    for name in "ab":
        values = rng.normal(size=(len(signal), features)) + extra
        values[:, :markers] += size * np.outer(signal, rng.choice([-1, 1], markers))
        layers[name] = pd.DataFrame(values)
    return layers


@pytest.mark.parametrize("commonest", [30, 34])
def test_batches_may_hold_subtypes_unequally(commonest):
    batch = np.arange(80) // 40
    truth = (np.arange(80) % 40 < commonest) ^ batch
    shift = np.random.default_rng(1).normal(size=(2, 200))[batch]
    cohort = ro.Cohort(
        two_layers(truth, extra=shift), clinical=pd.DataFrame({"b": batch}), batch="b"
    )
    fit = discover(cohort)
    assert adjusted_rand_score(truth, fit.labels) == 1 and fit.stability.mean() > 0.95
    assert fit.predict(cohort).equals(fit.labels)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_batch_may_hold_one_subtype_only(seed):
    rng = np.random.default_rng(seed)
    plate = np.arange(60) // 5
    truth = np.where(plate < 2, plate, rng.integers(2, size=60))
    cohort = ro.Cohort(
        two_layers(truth, extra=rng.normal(size=(12, 200))[plate]),
        clinical=pd.DataFrame({"plate": plate}),
        batch="plate",
    )
    assert adjusted_rand_score(truth, icluster(cohort, draws=39).labels) == 1


def test_a_few_very_strong_markers_are_not_pooled_away():
    truth = np.arange(60) % 2
    cohort = ro.Cohort(two_layers(truth, size=8, markers=20, features=2000))
    assert adjusted_rand_score(truth, icluster(cohort).labels) == 1


def test_subtypes_are_found_behind_five_stronger_gradients():
    truth = np.arange(100) % 2
    gradients = np.random.default_rng(1).normal(0, 0.8, (100, 5)).repeat(60, axis=1)
    layers = two_layers(
        truth, features=500, extra=np.pad(gradients, [(0, 0), (200, 0)])
    )
    assert adjusted_rand_score(truth, icluster(ro.Cohort(layers)).labels) == 1


def test_a_subtype_that_is_commoner_in_one_sex_is_kept():
    truth = np.arange(80) % 2
    clinical = pd.DataFrame({"sex": truth ^ (np.arange(80) < 8)})
    assert icluster(ro.Cohort(two_layers(truth), clinical=clinical)).k == 2


def test_a_covariate_coded_by_numbers_is_a_category():
    kind = np.arange(60) % 3
    cohort = ro.Cohort(two_layers(kind == 1), clinical=pd.DataFrame({"type": kind}))
    assert icluster(cohort, covariates="type").k == 1


def test_reaching_the_limit_on_k_is_said(planted):
    assert "at least 2 subtypes" in icluster(planted.cohort, max_k=2).summary


@pytest.mark.parametrize("change", [lambda x: x + 1, lambda x: 3 * x])
def test_new_patients_on_another_scale_are_refused(change):
    layers = two_layers(np.arange(120) % 2)
    fit = icluster(ro.Cohort({name: each[:60] for name, each in layers.items()}), 2)
    new = layers["a"][60:]
    assert list(fit.predict(ro.Cohort({"a": new})).value_counts()) == [30, 30]
    with pytest.raises(ro.InputError, match="same units"):
        fit.predict(ro.Cohort({"a": change(new)}))


def test_a_requested_k_gets_an_honest_verdict(planted):
    assert icluster(planted.cohort, 3).verdict == "untested"
    assert icluster(planted.cohort, 6, test=True).verdict == "partly"
    noise = ro.simulate.cohort(n=40, k=1).cohort
    fit = discover(noise, k=3)
    assert (fit.k, fit.verdict, fit.labels.nunique()) == (3, "unsupported", 3)
    assert icluster(noise, k=1).labels.eq(1).all()


@settings(max_examples=3)
@given(st.integers(0, 1000))
def test_order_of_rows_columns_and_layers_does_not_matter(planted, fit, seed):
    cohort = planted.cohort
    layers = {
        name: table.sample(frac=1, random_state=seed).sample(
            frac=1, axis=1, random_state=seed
        )
        for name, table in reversed(cohort.layers.items())
    }
    again = discover(rebuilt(cohort, layers, batch="batch"))
    assert again.labels.equals(fit.labels) and again.p_value == fit.p_value
    assert np.allclose(again.probabilities, fit.probabilities, atol=1e-4)


def test_outcomes_and_workers_change_nothing_and_inputs_are_unchanged(planted, fit):
    cohort = planted.cohort
    other = rebuilt(cohort, clinical=cohort.clinical[["batch"]], batch="batch")
    again = discover(other, n_jobs=2)
    assert again.table.equals(fit.table) and again.p_value == fit.p_value
    assert all(
        other.layers[name].equals(table) for name, table in cohort.layers.items()
    )


def test_a_patient_gets_the_same_answer_alone_and_from_a_saved_model(
    planted, fit, tmp_path
):
    fit.save(tmp_path / "model.npz")
    model = ro.subtypes.load(tmp_path / "model.npz")
    assert np.allclose(model.probabilities(planted.cohort), fit.probabilities)
    doubtful = [fit.table.probability.idxmin()]
    alone = model.probabilities(planted.cohort.subset(doubtful))
    assert np.allclose(alone, fit.probabilities.loc[doubtful], atol=1e-4)


def test_a_model_of_format_1_still_opens(reference):
    folder = reference / "subtypes"
    table = pd.read_csv(folder / "model_v1_patients.csv", index_col=0)
    layers = {name: table.filter(like=name) for name in ("rna", "mutation")}
    labels = ro.subtypes.load(folder / "model_v1.npz").predict(
        ro.Cohort(layers, clinical=table[["batch"]])
    )
    assert labels.equals(
        pd.read_csv(folder / "model_v1_labels.csv", index_col=0).subtype
    )


def test_new_patients_that_do_not_fit_the_model_are_flagged(planted, fit, tmp_path):
    rna, clinical = planted.cohort.layers["rna"], planted.cohort.clinical
    with pytest.warns(ro.InputWarning, match="batch is missing or new"):
        fit.predict(ro.Cohort({"rna": rna}))
    with pytest.warns(ro.InputWarning, match="lacks 100"):
        fit.predict(ro.Cohort({"rna": rna.iloc[:, 100:]}, clinical=clinical))
    for layers, message in [
        ({"RNA-seq": rna}, "model needs"),
        ({"rna": np.log2(rna + 0.5)}, "same units"),
        ({"rna": rna.add_prefix("x")}, "0 of the model's"),
    ]:
        with pytest.raises(ro.InputError, match=message):
            fit.predict(ro.Cohort(layers))
    (tmp_path / "x.npz").write_text("not a model")
    with pytest.raises(ro.InputError, match="damaged"):
        ro.subtypes.load(tmp_path / "x.npz")


def test_useless_layers_are_left_out_and_their_patients_kept(planted):
    flat = pd.DataFrame(
        2.5, index=[*planted.cohort.patients, "extra"], columns=list("ab")
    )
    few = planted.cohort.layers["rna"].iloc[:5]
    fit = icluster(planted.cohort.with_layer("flat", flat).with_layer("few", few), 3)
    assert "flat was left out" in notes(fit) and "few was left out" in notes(fit)
    assert "labels are guesses: extra" in notes(fit) and len(fit.labels) == 76
    with pytest.raises(ro.InputError, match="constant"):
        discover(ro.Cohort({"flat": flat}))


@pytest.mark.parametrize(("n", "features"), [(15, 1), (15, 3), (16, 400), (40, 2)])
@pytest.mark.parametrize("kind", ["continuous", "counts", "categorical"])
def test_the_smallest_inputs_give_an_answer(n, features, kind):
    layers = dict.fromkeys("ab", Layer(kind, features))
    fit = icluster(
        ro.simulate.cohort(n=n, k=1, layers=layers).cohort, repeats=1, draws=19
    )
    assert fit.table.notna().all(axis=None) and 0 < fit.p_value <= 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 40}, "With 75 patients, k must"),
        ({"k": 2.5}, "whole number"),
        ({"covariates": "dead"}, "outcome cannot be a covariate"),
        ({"covariates": ["agee"]}, "'agee' is not known"),
        ({"covariates": pd.Series({"nobody": 1})}, "share no IDs"),
        ({"covariates": np.arange(75)}, "must name clinical columns"),
        ({"penalty": "ridge"}, "Use one of"),
        ({"alpha": 0}, "alpha must"),
    ],
)
def test_bad_arguments_name_their_cause(planted, arguments, message):
    with pytest.raises(ro.InputError, match=message):
        icluster(planted.cohort, **arguments)


def test_too_few_patients_are_refused(planted):
    with pytest.raises(ro.InputError, match="Too few patients"):
        discover(planted.cohort.subset(planted.cohort.patients[:9]))


@pytest.mark.parametrize("rule", [spike_and_slab, lasso, elastic_net])
def test_factors_span_those_of_r_icluster2(reference, rule):
    def read(name):
        return pd.read_csv(reference / "subtypes" / name, sep="\t", index_col=0)

    theirs = read("acc_icluster2_latent.tsv")
    layers = [
        read(f"{name}.tsv.gz").loc[theirs.index]
        for name in ("expression", "mirna", "copy_number")
    ]
    # R gives near-duplicate features a vote each, so here we do too.
    blocks = [
        Block(np.arange(75), np.float32(each), np.ones(each.shape[1]))
        for each in layers
    ]
    ours = replace(fit_factors(blocks, 75, 10), rules=[rule] * 3).run(20).scores
    unexplained = theirs - ours @ np.linalg.lstsq(ours, theirs)[0]
    assert (unexplained.var() / theirs.var() < 0.05).all()


def test_the_fused_penalty_finds_a_gained_segment_in_calls():
    gained = np.arange(60) < 25
    signal = np.outer(gained, np.arange(150) // 30 == 2)
    calls = np.digitize(
        1.2 * signal + np.random.default_rng(0).normal(size=(60, 150)), [-1, 1]
    )
    fit = icluster(
        ro.Cohort({"cn": pd.DataFrame(calls - 1)}), 2, penalty={"cn": "fused"}
    )
    assert "adjacent columns are fused" in notes(fit)
    assert adjusted_rand_score(gained, fit.labels) > 0.9


def test_fusing_reaches_the_optimum():
    rng = np.random.default_rng(0)
    estimate, precision = rng.normal(size=12).cumsum(), rng.uniform(0.5, 2, 12)
    ties = np.where(np.arange(11) == 5, 0, 0.8)
    steps = np.diff(np.eye(12), axis=0)

    def dual(pull):
        return (steps.T @ pull) ** 2 @ (0.5 / precision) - pull @ steps @ estimate

    pull = minimize(
        dual, np.zeros(11), bounds=list(zip(-ties, ties, strict=True)), tol=1e-14
    ).x
    assert np.allclose(
        fuse(estimate, precision, ties, 500),
        estimate - steps.T @ pull / precision,
        atol=5e-3,
    )


def test_clinical_tests_hold_their_level():
    rng = np.random.default_rng(0)
    columns = {f"n{each}": rng.exponential(size=20) for each in range(60)}
    columns |= {
        f"c{each}": rng.choice(list("abc"), 20, p=[0.6, 0.3, 0.1]) for each in range(60)
    }
    cohort = ro.Cohort(
        {"x": pd.DataFrame(rng.normal(size=(20, 2)))}, clinical=pd.DataFrame(columns)
    )
    compared = ro.subtypes.clinical_table(cohort, pd.Series(np.arange(20) < 4))
    assert len(compared.table) == 120 and (compared.table.p <= 0.05).sum() <= 11


@pytest.mark.parametrize("name", ["rare80", "mid150", "review240"])
def test_the_planted_benchmarks_are_solved(shared, name):
    def read(file):
        return pd.read_csv(shared / "data/planted" / name / file, sep="\t", index_col=0)

    cohort = ro.Cohort(
        {layer: read(f"{layer}.tsv.gz") for layer in read("layers.tsv").index}
    )
    truth = read("truth_clusters.tsv").cluster
    assert adjusted_rand_score(truth, icluster(cohort).labels[truth.index]) > 0.92
