"""The installable subtyping peers, each given the same normalised layers."""

import contextlib
import io
import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans, spectral_clustering

import rare_omics as ro


def views(cohort: ro.Cohort) -> dict[str, pd.DataFrame]:
    """Standardised layers with a row for everyone, less the rarest mutations."""
    tables = {}
    for name, kind in cohort.kinds.items():
        table = cohort.normalised(name).astype(float)
        if kind == "binary":
            table = table.loc[:, table.sum() >= max(3, 0.02 * len(table))]
        else:
            table = table.loc[:, table.std() > 1e-9]
            table = (table - table.mean()) / table.std()
        tables[name] = table.reindex(cohort.patients)
    return tables


def filled(cohort: ro.Cohort) -> list[np.ndarray]:
    """For peers that cannot take gaps: a missing value becomes the feature's mean."""
    return [
        (each - each.mean()).fillna(0).to_numpy() for each in views(cohort).values()
    ]


def kmeans(scores: np.ndarray, k: int) -> np.ndarray:
    return KMeans(k, n_init=20, random_state=0).fit_predict(scores)


def snfpy_step(layers: list[np.ndarray], k: int) -> np.ndarray:
    import snf
    import snf.compute

    # snfpy passes an argument that scikit-learn has since renamed.
    snf.compute.check_array = lambda array, **_: np.asarray(array, dtype=float)
    affinities = snf.make_affinity(layers, K=20, mu=0.5, normalize=False)
    fused = snf.snf(affinities, K=20) if len(affinities) > 1 else affinities[0]
    return spectral_clustering(fused, n_clusters=k, random_state=0)


def snfpy(cohort: ro.Cohort, k: int) -> np.ndarray:
    return snfpy_step(filled(cohort), k)


def mofapy2(cohort: ro.Cohort, k: int) -> np.ndarray:
    """Ten factors at the package's defaults, then k-means on the top k - 1."""
    from mofapy2.run.entry_point import entry_point

    tables = views(cohort)
    likelihoods = [
        "bernoulli" if cohort.kinds[name] == "binary" else "gaussian" for name in tables
    ]
    with (
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        model = entry_point()
        model.set_data_options()
        data = [[table.to_numpy(copy=True)] for table in tables.values()]
        model.set_data_matrix(data, likelihoods=likelihoods)
        model.set_model_options(factors=10)
        model.set_train_options(seed=0, quiet=True)
        model.build()
        model.run()
        explained = model.model.calculate_variance_explained()[0].sum(axis=0)
    scores = model.model.nodes["Z"].getExpectation()
    return kmeans(scores[:, np.argsort(-explained)[: k - 1]], k)
