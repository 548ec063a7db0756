"""The installable subtyping peers, each given the same normalised layers."""

import numpy as np
import pandas as pd
from sklearn.cluster import spectral_clustering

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
