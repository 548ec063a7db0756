import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_valid_linkage, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics import networks
from rare_omics.networks._wgcna.tree_cut import average_tree, dynamic_cut

KINDS = pytest.mark.parametrize(("kind", "power"), [("unsigned", 6), ("signed", 12)])


@pytest.fixture(scope="module")
def read(reference):
    folder = reference / "networks"
    return lambda name: pd.read_csv(folder / f"{name}.csv.gz", index_col=0)


@pytest.fixture(scope="module")
def leukaemia(read):
    return read("all_expression").T


def planted(seed=0, n=60, sizes=(150, 60, 40, 30), prefix="P"):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    loadings = np.random.default_rng(0).uniform(0.9, 1.8, len(truth)) * (truth > 0)
    values = rng.normal(size=(n, len(sizes)))[:, truth] * loadings
    values += rng.normal(size=values.shape)
    x = pd.DataFrame(values).add_prefix("g").add_prefix(prefix, axis=0)
    return x, truth


@pytest.fixture(scope="module")
def fit():
    return networks.wgcna(planted()[0])


@KINDS
def test_each_step_agrees_with_r(read, leukaemia, kind, power):
    genes, signed = read(f"wgcna_{kind}_genes"), kind == "signed"
    adjacency = networks.adjacency(leukaemia, power, signed)
    overlap = networks.topological_overlap(adjacency)
    for name, ours in (("adjacency", adjacency), ("tom", overlap)):
        corner = read(f"wgcna_{kind}_{name}_corner")
        np.testing.assert_allclose(ours.iloc[:20, :20], corner, atol=1e-10)
        np.testing.assert_allclose(ours.sum(), genes[f"{name}_rowsum"], atol=1e-9)
    overlap = overlap.to_numpy()
    tree = average_tree(overlap)
    np.testing.assert_allclose(tree[:, 2], read(f"wgcna_{kind}_heights").index, 1e-10)
    cuts = {f"ds{split}": (split, "nearest") for split in range(5)}
    cuts |= {"ds2_respect": (2, "branch"), "ds2_nopam": (2, "none")}
    for name, settings in cuts.items():
        labels = dynamic_cut(tree, overlap, 20, *settings)
        assert adjusted_rand_score(genes[f"hybrid_{name}"], labels) >= 0.95, name
    ours = networks.eigengenes(leukaemia, genes.hybrid_ds2)
    theirs = read(f"wgcna_{kind}_eigengenes").drop(columns="ME0")
    np.testing.assert_allclose(ours, theirs, atol=1e-10)


@KINDS
def test_the_whole_analysis_agrees_with_r(read, leukaemia, kind, power):
    genes, signed = read(f"wgcna_{kind}_genes"), kind == "signed"
    table = read(f"wgcna_{kind}_soft_threshold").drop(columns="truncated.R.sq")
    choice = networks.soft_threshold(leukaemia, signed)
    np.testing.assert_allclose(choice.table, table, atol=1e-8)
    default = networks.wgcna(leukaemia, signed=signed)
    assert default.power == choice.power == power
    assert ("No power" in choice.summary) == signed
    assert adjusted_rand_score(genes.merged_25, default.modules) >= 0.95
    merged = networks.wgcna(leukaemia, power, signed, merge=0.5, prune=False)
    assert adjusted_rand_score(genes.merged_50, merged.modules) >= 0.95


def test_biweight_agrees_with_r(read, leukaemia):
    ours = networks.correlations(leukaemia.iloc[:, :40], "biweight")
    np.testing.assert_allclose(ours, read("bicor_first40"), atol=1e-12)


@given(st.integers(0, 1000), st.integers(2, 60), st.booleans())
def test_the_tree_is_scipys(seed, count, ties):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    distances = pdist(points.round() if ties else points) / 20
    tree = average_tree(1 - squareform(distances))
    assert is_valid_linkage(tree) and (np.diff(tree[:, 2]) >= 0).all()
    assert ties or np.allclose(tree, linkage(distances, "average"))


@given(st.integers(0, 1000), st.integers(3, 45), st.integers(0, 4), st.booleans())
def test_no_module_is_too_small(seed, min_size, split, prune):
    x = planted(seed, n=20, sizes=(30, 40, 20, 10))[0]
    fit = networks.wgcna(x, 8, min_size=min_size, deep_split=split, prune=prune)
    sizes = np.bincount(fit.modules)[1:]
    assert (sizes >= min_size).all() and (np.diff(sizes) <= 0).all()
    assert sizes.tolist() == fit.table["size"].tolist()


def test_planted_modules_are_found_whatever_the_order(fit):
    x, truth = planted()
    assert adjusted_rand_score(truth, fit.modules) > 0.9
    before = x.copy()
    shuffled = x.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    again = networks.wgcna(shuffled)
    assert again.modules.index.equals(shuffled.columns)
    assert again.modules[x.columns].equals(fit.modules) and x.equals(before)
    hubs = fit.hubs(1)
    assert hubs.index.tolist() == fit.table.hub.tolist()
    assert np.allclose(hubs.membership, fit.membership.max())
    assert fit.gene_sets()["M2"] == fit.modules.index[fit.modules == 2].tolist()


@pytest.mark.parametrize("flaw", ["none", "tails", "gaps", "batch"])
def test_noise_gives_no_modules(flaw):
    rng, batch = np.random.default_rng(0), pd.Series(["a", "b"] * 10)
    for signed in (True, False) * 3:
        values = rng.standard_t(2 if flaw == "tails" else 100, size=(20, 400))
        if flaw == "gaps":
            values[:9, :200] = np.nan
        if flaw == "batch":
            values[::2] += 3 * rng.normal(size=400)
        covariates = batch if flaw == "batch" else None
        fit = networks.wgcna(pd.DataFrame(values), 4, signed, covariates=covariates)
        assert not fit.modules.any() and "No modules" in repr(fit)
    assert fit.transform(pd.DataFrame(values), covariates=covariates).shape == (20, 0)
    assert fit.to_networkx().number_of_edges() == 0
    fit.plot(), fit.network.plot()
    with pytest.raises(ro.InputError, match="nothing to test"):
        networks.module_stability(fit)


def test_a_cohorts_batch_makes_no_module():
    x, truth = planted()
    clinical = pd.DataFrame({"site": [1, 2, 3] * 20}, index=x.index)
    x.iloc[::3, :80] += 4
    cohort = ro.Cohort({"rna": x}, clinical=clinical, batch="site")
    fit = networks.wgcna(cohort)
    assert len(networks.wgcna(x).table) == 4
    assert adjusted_rand_score(truth, fit.modules[x.columns]) > 0.9
    np.testing.assert_allclose(fit.transform(cohort), fit.eigengenes, atol=1e-10)
    with pytest.raises(ro.InputError, match="with covariates"):
        fit.transform(x)
    tests = networks.module_traits(fit, clinical.assign(age=range(60)))
    assert set(tests.table.trait) == {"age"} and "site" in tests.notes[0]


def test_unusable_genes_and_patients_are_named():
    x = planted()[0].assign(flat=0.1, empty=np.nan, rare=[1.0] * 3 + [0] * 57)
    x.loc["P3"] = np.nan
    x.iloc[5:9, 160:170] = np.nan
    fit = networks.wgcna(x)
    assert fit.modules[["flat", "empty", "rare"]].tolist() == [0, 0, 0]
    assert len(fit.table) == 3 and fit.eigengenes.notna().all(axis=None)
    for name in ("flat", "empty", "rare", "P3", "Missing values (40)"):
        assert name in " ".join(fit.notes)


def test_saved_modules_score_one_new_patient(tmp_path):
    cohort = ro.datasets.acc()
    fit = networks.wgcna(cohort, layer="mirna")
    fit.save(tmp_path / "modules")
    model, patient = networks.load(tmp_path / "modules"), cohort.patients[4]
    for form in (cohort.subset([patient]), cohort.layers["mirna"].loc[[patient]]):
        np.testing.assert_allclose(model.transform(form), fit.eigengenes.loc[[patient]])
    with pytest.raises(ro.InputError, match="same kind"):
        model.transform(cohort, layer="protein")
    with pytest.raises(ro.InputError, match="genes in columns"):
        model.transform(cohort.layers["mirna"].T)


def test_traits_hold_their_level_and_find_a_real_link(fit):
    rng, patients = np.random.default_rng(0), fit.eigengenes.index
    traits = pd.DataFrame(rng.exponential(size=(60, 150)), index=patients)
    null = networks.module_traits(fit, traits.mask(traits > 3)).table
    assert 0.025 < (null.p < 0.05).mean() < 0.075
    driver = fit.eigengenes.M2 * 60**0.5
    time = pd.Series(rng.exponential(np.exp(-driver)), index=patients)
    traits = pd.DataFrame({"high": np.where(driver > 0, "yes", "no"), "id": patients})
    traits = traits.set_index(patients).iloc[::-1]
    tests = networks.module_traits(fit, traits, time, pd.Series(1, index=patients))
    best = tests.table.nsmallest(2, "p")
    assert set(best.trait) == {"survival", "high: yes"} and set(best.module) == {"M2"}
    assert (best.estimate > 0).all() and "id" in tests.notes[0]
    adjusted = networks.module_traits(
        fit, driver + traits.high.eq("no"), covariates=time
    )
    assert len(adjusted.table) == 3
    tests.plot()


def test_a_cohort_brings_its_traits_and_survival():
    cohort = ro.datasets.acc()
    fit = networks.wgcna(cohort, layer="mirna")
    traits = set(networks.module_traits(fit, cohort, covariates="age").table.trait)
    assert {"survival", "purity"} <= traits and not {"days", "dead", "age"} & traits


def test_stability_is_the_same_for_any_workers(fit):
    one, two = (networks.module_stability(fit, 4, n_jobs=jobs) for jobs in (1, 2))
    assert one.table.equals(two.table) and one.table.stable.all()
    assert one.genes[fit.table.hub].eq(1).all()
    assert one.genes.isna().equals(fit.modules == 0)


def test_preservation_tells_kept_modules_from_lost_ones(fit):
    second = planted(seed=1, prefix="Q")[0].drop(columns=fit.gene_sets()["M3"])
    kept = networks.module_preservation(fit, second, 30)
    assert (kept.table.z_summary[:2] > 5).all() and "M3" in kept.notes[0]
    scrambled = second.set_axis(
        np.random.default_rng(0).permutation(second.columns), axis=1
    )
    assert networks.module_preservation(fit, scrambled, 30).table.z_summary.max() < 2
    with pytest.raises(ro.InputError, match="No module has"):
        networks.module_preservation(fit, second.add_prefix("other"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"power": 0}, "power must"),
        ({"power": 2.5}, "power must"),
        ({"signed": "unsigned"}, "signed="),
        ({"min_size": 1000}, "fewer than min_size"),
        ({"merge": 25}, "merge must"),
        ({"correlation": "kendall"}, "not known"),
        ({"layer": "rna"}, "is for a Cohort"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ro.InputError, match=message):
        networks.wgcna(planted()[0], **settings)


@pytest.mark.parametrize("odd", [1, 2, 5])
def test_a_module_needs_more_than_two_outlying_samples(odd):
    rng = np.random.default_rng(odd)
    x = pd.DataFrame(rng.normal(size=(45, 300))).add_prefix("P", axis=0)
    x.iloc[:, :40] += rng.normal(size=(45, 1))
    x.iloc[:odd, 200:280] += 8
    fit = ro.networks.wgcna(x, 6)
    assert (fit.modules[:40] > 0).mean() > 0.8
    assert ((fit.modules[200:280] > 0).mean() > 0.5) == (odd > 2)
    assert ("Check these samples: P0" in " ".join(fit.notes)) == (odd <= 2)
