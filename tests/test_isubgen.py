import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import rare_omics as ro
from rare_omics.subtypes import (
    combine_features,
    consensus_similarity,
    integrative_similarity,
    isubgen,
    reduced_features,
)
from rare_omics.subtypes._isubgen.similarity import (
    Comparison,
    read_layers,
    similarities,
)


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)


def peer_consensus(layers, draws):
    arrays, peer = read_layers(layers, None, False), Comparison(doubled_origin=True)
    return np.median(similarities(arrays, draws.to_numpy(bool).T, peer), axis=0)


def noise(n=20, seed=0):
    rng = np.random.default_rng(seed)
    return {
        name: pd.DataFrame(rng.normal(size=(n, 8)), range(100, 100 + n))
        for name in "abc"
    }


@pytest.fixture(scope="module")
def example(shared):
    patients = [f"EP{each:03}" for each in range(1, 31)]
    folder = shared / "data/isubgen_example"
    tables = {
        name: pd.read_csv(folder / f"{name}_profiles.txt", sep="\t")
        for name in ("cna", "methy", "snv")
    }
    layers = {
        name: each[patients].reset_index(drop=True).T for name, each in tables.items()
    }
    return layers, lambda name: read(shared / f"expected/isubgen/example30_{name}.tsv")


def test_acc_features_agree_with_the_package(reference):
    names = ("expression", "copy_number", "mirna")
    layers = {name: read(reference / f"subtypes/{name}.tsv.gz") for name in names}
    expected = read(reference / "consensus/acc_isubgen_features.tsv")
    draws = read(reference / "consensus/acc_isubgen_draws.tsv")
    close(peer_consensus(layers, draws), expected.iloc[:, 6:])
    close(reduced_features(layers).abs(), expected.iloc[:, :6].abs())


@pytest.mark.parametrize(
    "name, options",
    [
        ("spearman", {}),
        ("pearson", {"correlation": "pearson"}),
        ("mixed_metrics", {"metric": {"cna": "manhattan", "methy": "pearson"}}),
    ],
)
def test_example_similarity(example, name, options):
    layers, expected = example
    found = integrative_similarity(layers, doubled_origin=True, **options)
    close(found, expected(f"similarity_{name}"))
    assert list(found) == ["cna:methy", "cna:snv", "methy:snv"]


def test_example_with_missing_layers(example):
    layers, expected = example
    gone = {"cna": [], "methy": ["EP001", "EP002", "EP003"], "snv": ["EP003", "EP004"]}
    layers = {name: each.drop(gone[name]) for name, each in layers.items()}
    found = integrative_similarity(layers, doubled_origin=True)
    assert found.loc["EP003"].isna().all()
    close(found.drop("EP003"), expected("similarity_missing_layers"))


def test_example_consensus_and_combining(example):
    layers, expected = example
    close(
        peer_consensus(layers, expected("cis_default_subsets")), expected("cis_default")
    )
    whole = consensus_similarity(layers, doubled_origin=True, patient_share=1)
    close(whole, expected("cis_no_resampling"))
    reduced, similarity = expected("irf_pca_input"), expected("cis_default").iloc[::-1]
    close(reduced_features(layers, size={"methy": 1, "snv": 1}).abs(), reduced.abs())
    close(combine_features(reduced, similarity).table, expected("combined_default"))
    weights = {"cna1": 0.5, "cna2": 0.5, "similarity": 2}
    scaled = combine_features(
        reduced, similarity, centre="mean", scale="sd", weights=weights
    )
    close(scaled.table, expected("combined_scaled"))


@given(st.integers(0, 10**6), st.sampled_from(["spearman", "pearson"]))
def test_similarity_patient_by_patient(seed, correlation):
    rng = np.random.default_rng(seed)
    layers = {
        name: pd.DataFrame(rng.integers(0, 3, size=(14, 6))).drop(rng.choice(14, 2))
        for name in "ab"
    }
    found = integrative_similarity(layers, correlation=correlation)["a:b"]
    both = layers["a"].index.intersection(layers["b"].index)
    assert found.drop(both).isna().all()
    for patient in both:
        lists = {
            name: cdist(each.loc[[patient]], each.loc[both.drop(patient)])[0]
            for name, each in layers.items()
        }
        close(found[patient], pd.DataFrame(lists).corr(correlation).iloc[0, 1])


def test_no_agreement_is_invented():
    means = [consensus_similarity(noise(30, seed)).mean().mean() for seed in range(20)]
    assert abs(np.mean(means)) < 0.03


def test_consensus_draws_patients_and_features():
    layers = noise(40)
    layers["b"] += layers["a"]
    whole = integrative_similarity(layers)
    for options in ({}, {"feature_share": 0.8}):
        found = consensus_similarity(layers, repeats=40, **options)
        assert 0 < (found - whole).abs().mean().max() < 0.06


@pytest.mark.parametrize("method", ["pca", "autoencoder"])
def test_new_patients_change_nothing_for_the_reference(method):
    if method == "autoencoder":
        pytest.importorskip("torch")

    def features(layers, reference):
        options = dict(reference=reference, scale=True)
        reduced = reduced_features(layers, method=method, **options)
        similarity = consensus_similarity(layers, **options)
        return combine_features(
            reduced, similarity, centre="mean", scale="sd", reference=reference
        ).table

    layers = noise(24)
    alone = features(
        {name: each.iloc[19::-1, ::-1] for name, each in layers.items()}, None
    )
    extended = features(layers, range(100, 120))
    close(extended.iloc[:20], alone)
    assert extended.notna().all().all()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda x: integrative_similarity({"a": x["a"]}), "two or more"),
        (lambda x: integrative_similarity(x, metric={"z": "pearson"}), "'z'"),
        (lambda x: integrative_similarity(x, metric="cosine"), "cosine"),
        (lambda x: integrative_similarity(x, reference=[101, 99]), "99"),
        (lambda x: integrative_similarity(x | {"c": x["c"].rename(str)}), "no IDs"),
        (lambda x: reduced_features(x, size=0), "size"),
        (lambda x: combine_features(x["a"], x["b"]), "Rename"),
        (lambda x: combine_features(x["a"], weights={"nope": 1}), "nope"),
        (lambda x: combine_features(x["a"], scale=0), "above 0"),
        (lambda x: isubgen(ro.Cohort(x), 2, metric="jaccard"), "0/1"),
        (lambda x: isubgen(ro.Cohort(x), 2, size=3), "pca"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ro.InputError, match=message):
        call(noise())


def test_one_layer_and_layers_that_share_nobody():
    layers = noise(24)
    alone = isubgen(ro.Cohort({"a": layers["a"]}), 2, rounds=20)
    assert alone.details.similarity.empty and len(alone.details.plot().axes) == 2
    layers |= {"b": layers["b"].iloc[:12], "c": layers["c"].iloc[12:]}
    fit = isubgen(
        ro.Cohort({name: each.rename("P{}".format) for name, each in layers.items()}),
        2,
        standardise=True,
        rounds=20,
    )
    assert fit.details.similarity["b:c"].isna().all() and fit.labels.nunique() == 2
