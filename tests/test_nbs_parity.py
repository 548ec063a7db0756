"""Agreement with pyNBS 0.2.0, on data that may not be redistributed."""

import numpy as np
import pandas as pd
import pytest

from rare_omics.mutations import as_table
from rare_omics.subtypes._nbs.factorisation import factorise
from rare_omics.subtypes._nbs.graph import neighbours, read_graph
from rare_omics.subtypes._nbs.propagation import (
    Smoother,
    mean_quantiles,
    normalise,
)


@pytest.fixture(scope="module")
def read(shared):
    def table(name, **options):
        (path,) = shared.glob(f"*/nbs/{name}.tsv*")
        return pd.read_csv(path, sep="\t", float_precision="round_trip", **options)

    return table


@pytest.fixture(scope="module")
def ovarian(read):
    return as_table(read("OV_mutations")).rename(columns=str.upper)


def by_gene(table, graph):
    return table.rename(index=str.upper).loc[graph.genes].T


@pytest.mark.parametrize("network", ["cancer_subnetwork", "humannet90"])
def test_smoothing_and_normalisation(read, ovarian, network):
    graph = read_graph(read(network), [])
    smoothed = by_gene(read(f"OV5_{network}_propagated", index_col=0), graph)
    table = ovarian.reindex(smoothed.index, columns=graph.genes, fill_value=0)
    for kind, error in ((float, 1e-12), (np.float32, 5e-5)):
        found = Smoother(graph.adjacency)(table.to_numpy(kind))
        assert np.abs(found - smoothed.to_numpy()).max() < error
    expected = by_gene(read(f"OV5_{network}_quantile_normalised", index_col=0), graph)
    values = smoothed.to_numpy()
    order = np.argsort(values)
    gaps = np.diff(np.take_along_axis(values, order, 1), prepend=-1, append=9)
    untied = np.minimum(gaps[:, 1:], gaps[:, :-1]) > 1e-12
    found = Smoother(graph.adjacency)(table.to_numpy(float))
    errors = normalise(found, mean_quantiles(found)) - expected.to_numpy()
    assert untied.mean() > 0.7
    assert np.abs(np.take_along_axis(errors, order, 1)[untied]).max() < 1e-9


def test_symmetric_smoothing_neighbours_and_one_round(read, ovarian):
    graph = read_graph(read("cancer_subnetwork"), [])
    table = ovarian.reindex(columns=graph.genes, fill_value=0).astype(float)
    name = "OV5_cancer_subnetwork_propagated_symmetric"
    expected = by_gene(read(name, index_col=0), graph)
    found = Smoother(graph.adjacency, symmetric=True)(table.head(5).to_numpy())
    assert np.abs(found - expected.to_numpy()).max() < 1e-12

    near = read_graph(read("knn_cancer_subnetwork"), []).adjacency
    assert (neighbours(graph) != near).nnz <= 0.001 * near.nnz

    start, final = (read(f"round_H_{each}", index_col=0) for each in ("start", "final"))
    drawn = graph.genes.isin(read("round_genes")["gene"].str.upper())
    profiles = Smoother(graph.adjacency)(table.loc[start.index].to_numpy() * drawn)
    normalise(profiles, mean_quantiles(profiles))
    given = profiles, near, 200, start.to_numpy()[:, :, None], np.ones((281, 1), bool)
    basis, weights = factorise(*given, plain=True)
    assert np.abs(weights[:, :, 0] - final.to_numpy()).max() < 1e-4
    expected = by_gene(read("round_W_final", index_col=0), graph).T
    assert np.abs(basis[:, :, 0] - expected.to_numpy()).max() < 1e-6
    quick = factorise(*given)[1][:, :, 0]
    assert (quick.argmax(axis=1) == final.to_numpy().argmax(axis=1)).mean() > 0.95
