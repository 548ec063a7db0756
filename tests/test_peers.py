"""Each named method against its peer's stored output, on small simulated inputs.

`reference/simulated/README.md` gives the peers and their calls. Power, pooling and
maskmeans have such tests in their own modules.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score as ari

import rare_omics as ro
from rare_omics.subtypes._consensus.clusterers import Recipe, cluster_draws
from rare_omics.subtypes._isubgen import similarity
from rare_omics.subtypes._nbs import factorisation, graph, propagation
from rare_omics.subtypes._nmf import solver
from rare_omics.subtypes._snf import fusion

FOLDER = Path(__file__).parent / "reference" / "simulated"


def read(name, index_col=0):
    return pd.read_csv(FOLDER / f"{name}.csv", index_col=index_col)


def close(ours, theirs, tolerance=1e-9):
    assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


LAYERS = {name: read(name) for name in ("rna", "protein", "methylation")}
PATIENTS = read("patients")


@pytest.fixture(scope="module")
def cohort():
    return ro.Cohort(LAYERS)


@pytest.mark.parametrize("penalty", ["lasso", "bayes"])
def test_icluster_matches_iclusterplus(cohort, penalty):
    """The algorithms differ, so the factors agree only up to a linear map."""
    theirs, fit = read("iclusterplus"), ro.subtypes.icluster(cohort, 3, penalty=penalty)
    assert ari(fit.labels, theirs[f"{penalty}_cluster"]) == 1
    factors = theirs[[f"{penalty}_1", f"{penalty}_2"]]
    ours = np.column_stack([np.ones(48), fit.latent])
    unexplained = factors - ours @ np.linalg.lstsq(ours, factors)[0]
    assert (unexplained.var() / factors.var() < 0.03).all()


def test_icluster_finds_the_drivers_of_iclusterbayes(cohort):
    theirs = read("iclusterplus_features", [1, 2])["probability"]
    drivers = ro.subtypes.icluster(cohort, 3).drivers.set_index(["layer", "feature"])
    ours = drivers["probability"].reindex(theirs.index, fill_value=0)
    # Sampling seldom lets a dropped feature return, so it selects a few less.
    assert (ours[theirs > 0.5] > 0.5).all() and (ours[theirs <= 0.1] < 0.5).all()


def test_intnmf_matches_intnmf(cohort):
    shifted = [each.to_numpy() - each.min(axis=None) for each in LAYERS.values()]
    layers = [solver.Matrix(np.arange(48), each / each.max()) for each in shifted]
    theirs = read("intnmf_W")
    product = theirs.filter(like="W").to_numpy() @ read("intnmf_H").to_numpy().T
    joined = np.hstack([each.values for each in layers])
    fit = solver.factorise(layers, 3, np.random.default_rng(0))
    assert fit.objective == pytest.approx(((joined - product) ** 2).sum(), rel=1e-7)
    close(fit.shared @ np.hstack(fit.loadings), product, 1e-3)
    textbook = ro.subtypes.intnmf(cohort, 3, focus=False, assign="largest")
    assert ari(textbook.labels, theirs["cluster"]) == 1


@pytest.mark.parametrize("case", ["spearman", "pearson", "mixed", "missing"])
def test_integrative_similarity_matches_isubgen(case):
    layers, options = dict(LAYERS), {}
    if case == "pearson":
        options["correlation"] = "pearson"
    if case == "mixed":
        options["metric"] = {"rna": "manhattan", "protein": "pearson"}
    if case == "missing":
        layers["protein"] = layers["protein"].drop(["P00", "P01", "P02"])
        layers["methylation"] = layers["methylation"].drop(["P03", "P04"])
    ours = ro.subtypes.integrative_similarity(layers, doubled_origin=True, **options)
    theirs = read("isubgen", [1, 2]).loc[case].iloc[:, 1:]
    if case == "mixed":  # R lets rounding part two equal Manhattan distances
        theirs = theirs.drop("P29")
    close(ours.loc[theirs.index, theirs.columns], theirs)


def test_consensus_similarity_matches_isubgen():
    found = similarity.similarities(
        similarity.read_layers(LAYERS, None, False),
        read("isubgen_draws").to_numpy(bool).T,
        similarity.Comparison(doubled_origin=True),
    )
    close(
        np.median(found, axis=0), read("isubgen", [1, 2]).loc["consensus"].iloc[:, 1:]
    )


@pytest.mark.parametrize("linkage", ["average", "complete"])
def test_consensus_matches_consensus_cluster_plus(linkage):
    draws = np.array(
        [np.flatnonzero(each) for each in read("consensus_draws").T.values]
    )
    recipe, sizes = Recipe("hierarchical", "pearson"), range(2, 6)
    space = recipe.space(np.hstack(list(LAYERS.values())))
    rounds = dict(
        zip(sizes, cluster_draws(space, draws, sizes, recipe, None), strict=True)
    )
    found = ro.subtypes.Consensus.of(rounds, PATIENTS.index, linkage=linkage)
    close(found.matrix(4).iloc[:, ::4], read("consensus_k4"))
    for k in sizes:
        assert ari(found.labels[k], read("consensus_labels")[f"{linkage}{k}"]) == 1


def test_cluster_of_clusters_matches_coca():
    theirs = read("coca")
    ours = ro.subtypes.cluster_of_clusters(theirs[list(LAYERS)], 3)
    assert ari(ours.labels[3], theirs["coca"]) == 1
    assert all(
        ari(theirs[name], theirs["coca"]) < 1 for name in ("protein", "methylation")
    )


@pytest.mark.parametrize(("neighbours", "rounds"), [(20, 20), (6, 3)])
def test_fusion_matches_snfpy(neighbours, rounds):
    theirs = read("snfpy", [0, 1]).sort_index(kind="stable").drop(columns="row")
    networks = [
        fusion.Network(
            np.arange(48),
            fusion.affinity(cdist(x, x, "sqeuclidean"), neighbours),
            neighbours,
        )
        for x in LAYERS.values()
    ]
    assert_allclose(networks[0].affinities[:4], theirs.loc[neighbours, "rna"], 1e-8)
    fused = fusion.fuse_networks(networks, rounds)
    assert_allclose(fused[::6], theirs.loc[neighbours, "fused"], 1e-8)


def test_snf_matches_snftool(cohort):
    fit = ro.subtypes.snf(cohort, 3, focus=False, neighbours=12)
    assert ari(fit.labels, read("snftool")["cluster"]) == 1


def test_nbs_matches_pynbs():
    network = graph.read_graph(read("network", None), [])
    table = read("mutations")[network.genes].to_numpy(float)
    symmetric = propagation.Smoother(network.adjacency, symmetric=True)(table)
    close(symmetric[:6], read("pynbs_symmetric"))
    profiles = propagation.Smoother(network.adjacency)(table)
    close(profiles[:6], read("pynbs_smoothed"))
    propagation.normalise(profiles, propagation.mean_quantiles(profiles))
    close(profiles[:6], read("pynbs_normalised"))
    near = graph.neighbours(network)
    assert not (
        near != graph.read_graph(read("pynbs_neighbours", None), []).adjacency
    ).nnz

    start = np.random.RandomState(1).rand(3, 18).T[:, :, None]
    given = profiles, near, 200, start, np.ones((18, 1), bool)
    basis, weights = factorisation.factorise(*given, plain=True)
    close(basis[..., 0], read("pynbs_W"), 1e-6)
    close(weights[..., 0], read("pynbs_H"), 1e-6)
    quick = factorisation.factorise(*given)[1][..., 0]
    assert (quick.argmax(axis=1) == read("pynbs_H").to_numpy().argmax(axis=1)).all()


@pytest.mark.parametrize(
    "case", ["all", "gaps", "supplementary", "small_base", "mirna"]
)
def test_padma_matches_padma(case):
    layers, targets = dict(LAYERS), None
    genes = list(read("padma_genes"))
    if case == "gaps":
        layers["rna"] = layers["rna"].copy()
        layers["rna"].loc[["P01", "P08", "P19"], ["G05", "G12"]] = np.nan
    if case == "mirna":
        names = np.array(["hsa-mir-1", "hsa-mir-2", "hsa-mir-3"])
        mirna = layers["protein"].iloc[:, :3].set_axis(names, axis=1)
        layers = {"rna": layers["rna"], "mirna": mirna}
        pairs = {"mirna": names[[0, 1, 2, 2]], "gene": ["G03", "G03", "G08", "G30"]}
        targets = pd.DataFrame(pairs)
    base = PATIENTS.index[: {"supplementary": 30, "small_base": 12}.get(case)]
    fit = ro.pathways.padma(layers, {"set": genes}, targets, base=base)
    close(fit.scores["set"], read("padma_scores")[case])
    if case == "all":
        view = fit.pathway("set", n_axes=100)
        close(view.gene_scores.loc[:"P11", genes], read("padma_genes"))
        close(view.mfa.table["eigenvalue"], read("padma_eigenvalues")["eigenvalue"])


def test_reference_selection_matches_octad():
    table, theirs = read("tissues"), read("octad")
    sites = table.pop("site")
    tumour = sites == "tumour"
    options = {"strategy": "top_n", "n": 8, "features": "genes", "outliers": None}
    ours = ro.reference.select(table[tumour], table[~tumour], sites[~tumour], **options)
    close(ours.normals["score"][theirs.index], theirs["cor"], 1e-6)
    assert set(ours.samples) == set(theirs.index[theirs["chosen"] == 1])


def test_gsea_and_ora_match_fgsea():
    ranks, theirs = read("ranks")["statistic"], read("fgsea")
    sets = ro.io.read_gmt(FOLDER / "ranked_sets.gmt")
    ours = ro.pathways.gsea(ranks, sets, population=1001).table.loc[theirs.index]
    close(ours["es"], theirs["es"])
    assert list(ours["leading_edge"].map(";".join)) == list(theirs["leading_edge"])
    assert_allclose(ours["nes"], theirs["nes"], rtol=0.025)
    # Each halving of p adds 1 / population to the variance of our log p.
    variance = (1 - np.log2(theirs["p"])) / 1001 / np.log(2) ** 2 + theirs[
        "log2err"
    ] ** 2
    assert (np.log2(ours["p"] / theirs["p"]) ** 2 < 3.5**2 * variance).all()
    ours = ro.pathways.ora(ranks.index[ranks > 1.3], sets, ranks.index).table
    close(ours.loc[theirs.index, ["overlap", "p"]], theirs[["overlap", "ora_p"]])


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("outcome", ["age", "response", "survival"])
def test_global_test_matches_globaltest(outcome, adjusted):
    ours = ro.pathways.global_test(
        LAYERS["rna"],
        PATIENTS[["time", "event"] if outcome == "survival" else outcome],
        ro.io.read_gmt(FOLDER / "sets.gmt"),
        PATIENTS[["male"]] if adjusted else None,
        p_value="asymptotic",
    )
    close(ours.table["p"], read("set_tests")[outcome + "_adjusted" * adjusted], 1e-7)


def test_camera_matches_limma():
    sets = ro.io.read_gmt(FOLDER / "sets.gmt")
    ours = ro.pathways.camera(
        LAYERS["rna"], PATIENTS["response"], sets, PATIENTS[["male"]]
    )
    close(ours.table["p"], read("set_tests")["camera"])


def test_effect_sizes_match_metafor():
    s, theirs = read("studies"), read("metafor")
    ours = {
        "g": ro.meta.hedges_g(s.mean1, s.sd1, s.n1, s.mean2, s.sd2, s.n2),
        "odds": ro.meta.log_odds_ratio(s.events1, s.n1, s.events2, s.n2),
        "z": ro.meta.fisher_z(s.r, s.n1),
    }
    for name, pair in ours.items():
        close(np.hstack(pair), theirs[[name, f"{name}_variance"]])
