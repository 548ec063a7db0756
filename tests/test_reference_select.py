import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

import rare_omics as ro
from rare_omics.reference._select import choose
from rare_omics.reference.autoencoder import _Network, train
from rare_omics.reference.matching import row_medians
from rare_omics.reference.quality import outlier_scores

select = ro.reference.select
NAMES = ["Kidney", "Liver", "Lung", "Skin", "Testis"]


def simulate(seed=0, genes=600):
    """Counts for 12 normals of each site, and for 16 tumours of the first."""
    rng = np.random.default_rng(seed)
    markers = 8 * (rng.integers(40, size=genes) == np.arange(5)[:, None])
    means = rng.normal(6, 2, genes) + markers + rng.normal(0, 0.5, markers.shape)

    def draw(logs, prefix):
        counts = rng.poisson(2 ** (logs + rng.normal(0, 0.4, logs.shape)))
        return pd.DataFrame(counts).add_prefix("g").add_prefix(prefix, axis=0)

    normals = draw(np.repeat(means, 12, axis=0), "n")
    tumors = draw(np.tile(means[0] + rng.normal(0, 0.8, genes), (16, 1)), "t")
    return tumors, normals, pd.Series(np.repeat(NAMES, 12), index=normals.index)


TUMORS, NORMALS, SITES = simulate()
GENOME_WIDE = simulate(genes=10_000)


@pytest.mark.parametrize(
    "features", ["contrast", "genes", "tumor_genes", "pca", "autoencoder"]
)
def test_every_kind_of_features_finds_the_site(features):
    choice = select(*GENOME_WIDE, features=features, n_genes=200)
    assert (choice.site, choice.adequate, choice.stability) == ("Kidney", True, 1)
    assert set(SITES[choice.samples]) == {"Kidney"} and choice.margin > 0


@settings(max_examples=5, phases=[Phase.generate])
@given(st.integers(0, 1000))
def test_an_absent_tissue_is_inadequate(seed):
    tumors, normals, sites = simulate(seed)
    choice = select(tumors, normals[sites != "Kidney"], sites, resamples=5)
    assert not choice.adequate and "not adequate" in choice.summary


@settings(max_examples=5, phases=[Phase.generate])
@given(st.integers(0, 1000), st.sampled_from([0.001, 1]))
def test_order_and_logs_change_nothing(seed, offset):
    def disguise(table):
        shuffled = table.sample(frac=1, random_state=seed)
        return np.log2(shuffled.sample(frac=1, axis=1, random_state=seed) + offset)

    tumors, normals = TUMORS.copy(), NORMALS.copy()
    tumors.iloc[0, 0] = normals.iloc[0, 0] = 0
    options = {"strategy": "quartile", "resamples": 20}
    plain = select(tumors, normals, SITES, **options)
    other = select(disguise(tumors), disguise(normals), SITES[::-1], **options)
    pd.testing.assert_frame_equal(plain.table, other.table, atol=5e-3)
    assert plain.samples.equals(other.samples)


def test_scores_are_medians_of_spearman_correlations():
    choice = select(TUMORS, NORMALS, SITES, features="genes", outliers=None)
    scores = np.median(spearmanr(NORMALS.T, TUMORS.T).statistic[:60, 60:], axis=1)
    assert np.allclose(choice.normals["score"][NORMALS.index], scores, atol=1e-5)
    assert np.allclose(choice.table["score"][NAMES], row_medians(scores.reshape(5, 12)))


def test_strategies():
    def chosen(**options):
        return select(TUMORS, NORMALS, SITES, outliers=None, **options)

    assert len(chosen().samples) == 12 and len(chosen(strategy="quartile").samples) == 9
    assert SITES[chosen(strategy="top_n", n=20).samples].eq("Kidney").sum() == 12
    first, second = (chosen(strategy="random", random_state=s).samples for s in (0, 1))
    assert len(first) == 50 and not first.equals(second)
    manual = chosen(site=" liver")
    assert set(SITES[manual.samples]) == {"Liver"}
    assert manual.margin < 0 and not manual.adequate


def test_the_verdict_is_on_the_chosen_normals():
    assert select(*GENOME_WIDE, strategy="top_n", n=10).verdict == "adequate"
    for options in {"strategy": "top_n", "n": 20}, {"strategy": "random"}:
        choice = select(TUMORS, NORMALS, SITES, **options)
        assert choice.site == "Kidney" and choice.verdict == "not adequate"


def test_a_related_tissue_is_neither_accepted_nor_refused():
    cancers, tissues, _ = ro.reference.tissue_medians()
    choice = select(cancers.loc[["CESC"]], tissues, tissues.index)
    assert (choice.site, choice.verdict, choice.adequate) == (
        "esophagus",
        "uncertain",
        None,
    )


def test_a_panel_is_never_enough_to_call_a_reference_adequate():
    cancers, tissues, _ = ro.reference.tissue_medians()
    panel = tissues.columns.intersection(ro.datasets.acc().layers["rna"].columns)
    pool = tissues[panel].drop("kidney")
    choices = [
        select(cancers.loc[[name], panel], pool, pool.index)
        for name in ("KICH", "KIRC", "KIRP")
    ]
    assert {each.verdict for each in choices} == {"uncertain"}
    assert any("It takes 10,000" in each.notes[-1] for each in choices)


def test_the_published_variant_ranks_the_genes_that_vary_between_tumours():
    published = select(TUMORS, NORMALS, SITES, variant="published")
    spelled = select(TUMORS, NORMALS, SITES, features="tumor_genes", outliers="z")
    assert published.table.equals(spelled.table)
    assert published.methods == spelled.methods


def test_a_minority_of_another_tissue_is_named():
    mixed = pd.concat([NORMALS[:8], NORMALS[12:15]])
    notes = " ".join(
        select(mixed, NORMALS.drop(mixed.index), SITES, outliers=None).notes
    )
    assert f"3 of the 11 tumours are closer to {SITES[mixed.index[-1]]}" in notes


def test_a_mixed_cohort_is_unstable():
    mixed = pd.concat([NORMALS[:6], NORMALS[12:18]])
    assert 0.2 < select(mixed, NORMALS.drop(mixed.index), SITES).stability < 0.8


def test_one_tumour_one_site_and_awkward_labels():
    sites = pd.Series("<b>$x^$", index=NORMALS.index[:12])
    choice = select(GENOME_WIDE[0][:1], GENOME_WIDE[1][:12], sites)
    assert np.isnan(choice.margin) and np.isnan(choice.stability) and choice.adequate
    assert "<b>" not in choice._repr_html_()
    for kind in ("sites", "genes", "embedding"):
        choice.plot(kind=kind).figure.canvas.draw()


def test_dropped_samples_are_named_and_inputs_are_unchanged():
    tumors, sites = TUMORS.astype(float), SITES.replace("Skin", "Lung")
    tumors.loc["t1", "g5"], sites["n20"] = np.nan, "kidney "
    before = tumors.copy()
    choice = select(tumors, NORMALS, sites, purity=pd.Series({"t2": 0.7, "t3": 0.71}))
    assert set(TUMORS.index) - set(choice.tumors) == {"t2"}
    assert "n20" not in choice.samples and tumors.equals(before)
    for fact in ("(low purity): t2", "(outlier): n20", "gaps in tumors: g5"):
        assert fact in " ".join(choice.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tumors": TUMORS.T}, "samples in rows"),
        ({"tumors": TUMORS.add_suffix(".1")}, "name genes in one way"),
        ({"tumors": NORMALS[:3]}, "same samples"),
        ({"tumors": (TUMORS - TUMORS.mean()) / TUMORS.std()}, "centred"),
        ({"tumors": np.log10(TUMORS + 1)}, "log10"),
        ({"tumors": TUMORS.mul(TUMORS.index != "t4", axis=0)}, "nothing: t4"),
        ({"tumors": TUMORS.reindex([*TUMORS.index, "blank"])}, "often in blank"),
        ({"sites": SITES[1:]}, "missing for 1 sample"),
        ({"site": "Brain"}, "Kidney"),
        ({"strategy": "manual"}, "site="),
        ({"features": "umap"}, "not known"),
        ({"purity": pd.Series(80, index=TUMORS.index)}, "percentages"),
        ({"purity": pd.Series(0.5, index=TUMORS.index)}, "min_purity"),
        ({"purity": pd.Series({"other": 0.9})}, "share no IDs"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ro.InputError, match=message):
        select(**{"tumors": TUMORS, "normals": NORMALS, "sites": SITES} | change)


@pytest.mark.parametrize("size", [5, 12])
def test_the_robust_rule_rarely_drops_a_good_sample(size):
    rng = np.random.default_rng(size)
    cutoff = outlier_scores(rng.normal(size=(size, 50)), robust=True)[1]
    scores = np.linalg.svd(
        (x := rng.normal(size=(1500, size, 50))) - x.mean(axis=1, keepdims=True),
        full_matrices=False,
    )[0][..., 0]
    away = np.abs(scores - np.median(scores, axis=1, keepdims=True))
    dropped = away > cutoff * 1.4826 * np.median(away, axis=1, keepdims=True)
    assert 0.001 < dropped.mean() < 0.006


def test_a_subgroup_is_kept():
    assert len(ro.reference.quality_control(NORMALS[:16]).samples) == 16
    quality = ro.reference.quality_control(NORMALS[:16], outliers="robust")
    assert len(quality.samples) == 16 and "subgroup" in quality.notes[0]


@pytest.mark.parametrize("activation", ["leaky_relu", "tanh", "linear"])
def test_the_numpy_encoder_is_the_torch_one(activation):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20, 8))
    net = _Network([8, 3], activation, True, 0.2, rng, "cpu")
    net.loss(net.tensor(3 * x + 1), training=True)  # moves the running moments
    output = net.encoder()(x) @ net.weights[-1].detach().numpy()
    loss = net.loss(net.tensor(x), training=False).item()
    assert np.mean((output - x) ** 2) == pytest.approx(loss, rel=1e-5)


def test_training_is_seeded_stops_early_and_spares_the_global_seed():
    import torch

    x, state = np.random.default_rng(0).normal(size=(41, 30)), torch.get_rng_state()
    first, again, other = (
        train(x, (16, 4), batch_size=31, random_state=seed) for seed in (0, 0, 1)
    )
    assert (
        np.array_equal(first.encoder(x), again.encoder(x)) and len(first.losses) < 500
    )
    assert not np.allclose(first.encoder(x), other.encoder(x))
    assert torch.equal(state, torch.get_rng_state())
    with pytest.warns(ro.ConvergenceWarning):
        train(x, (4,), epochs=2)
    with pytest.raises(ro.InputError, match="not finite"):
        train(x * np.nan, (4,))


def test_an_encoder_applies_to_new_tumours(tmp_path):
    ro.reference.encoder(NORMALS, "pca", size=8).save(tmp_path / "encoder.npz")
    loaded = ro.reference.load(tmp_path / "encoder.npz")
    codes = loaded.transform(TUMORS)
    assert np.allclose(
        loaded.transform(3 * TUMORS.iloc[4:5, ::-1]), codes[4:5], atol=1e-4
    )
    assert select(TUMORS, NORMALS, SITES, features=loaded).site == "Kidney"
    with pytest.warns(UserWarning, match="lacks 5 of"):
        loaded.transform(TUMORS.iloc[:, 5:])
    with pytest.raises(ro.InputError, match="lacks 300 of"):
        loaded.transform(TUMORS.iloc[:, 300:])


def test_format_1_opens_and_runs_without_torch(reference):
    script = """
import sys
class NoTorch:
    def find_spec(name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoTorch)
import numpy as np, pandas as pd, pytest, rare_omics as ro
x = pd.DataFrame(np.arange(1, 721).reshape(12, 60) ** 2 % 997).add_prefix("g")
codes = ro.reference.load(sys.argv[1]).transform(x)
assert np.allclose(codes.iloc[0], [-0.3157, 0.0262], atol=1e-4)
assert ro.reference.select(x[:2], x[2:], [0, 1] * 5).site in (0, 1)
with pytest.raises(ImportError, match="pip install"):
    ro.reference.encoder(x)
"""
    path = reference / "reference" / "encoder_format_1.npz"
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_real_cohorts(shared):
    folder = shared / "data" / "gtex_tcga_counts"
    counts = pd.read_parquet(folder / "counts.parquet").set_index("sample")
    sheet = pd.read_csv(folder / "samples.tsv.gz", sep="\t", index_col=0)
    gtex, every = (
        counts.loc[sheet.query(which).index]
        for which in ("group == 'gtex_normal'", "group != 'tumor'")
    )
    origins = {"KICH": "kidney", "CHOL": "bile_duct liver", "READ": "colon rectum"}
    for cancer, tissues in origins.items():
        tumors = counts.loc[sheet.query("group == 'tumor' and cohort == @cancer").index]
        choice = select(tumors, gtex, sheet["site"])
        assert (cancer == "KICH") == (choice.site in tissues.split())
        assert choice.adequate in (None, cancer == "KICH")
        choice = select(tumors, every, sheet["site"])
        assert choice.adequate is not False and choice.site in tissues.split()


def test_strategies_on_octads_liver_scores(shared):
    path = shared / "data" / "octad_liver" / "median_correlation.tsv.gz"
    table = pd.read_csv(path, sep="\t", index_col=0)
    liver = table["detailed_category"] == "Liver"
    assert liver[choose(table["cor"], liver, "top_n")].sum() == 39
    kept = choose(table["cor"], liver, "quartile")
    assert len(kept) == pytest.approx(0.75 * liver.sum(), abs=1)
