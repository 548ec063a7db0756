"""Run one Python peer on a table: pinned_peers.py PEER FILE.

The peers pin other versions of NumPy and pandas, so measure.py starts this
script with the interpreter that PEER_PYTHON names. The last line printed is JSON.
"""

import json
import sys
import time

import numpy as np
import pandas as pd


def pywgcna(x):
    from PyWGCNA import WGCNA
    from scipy.spatial.distance import squareform

    start = time.process_time()
    adjacency = WGCNA.adjacency(x, adjacencyType="unsigned", power=6)
    distance = 1 - WGCNA.TOMsimilarity(np.asarray(adjacency), TOMType="unsigned")
    tree = WGCNA.hclust(squareform(distance.to_numpy(), checks=False), "average")
    WGCNA.cutreeHybrid(tree, distance, deepSplit=2, pamRespectsDendro=False)
    return {"seconds": time.process_time() - start}


def pgmpy(x):
    from pgmpy.causal_discovery import HillClimbSearch
    from pgmpy.structure_score import BIC, BICGauss

    discrete = (x == x.round()).all(axis=None)
    x = x.astype(int).astype("category") if discrete else x
    search = HillClimbSearch(
        "bic-d" if discrete else "bic-g", return_type="dag", show_progress=False
    )
    start = time.process_time()
    graph = search.fit(x).causal_graph_
    seconds = time.process_time() - start
    score = (BIC if discrete else BICGauss)(x).score(graph)
    return {"seconds": seconds, "score": score}


def adelie(table):
    import adelie

    (days, event), x = table.to_numpy().T[:2], np.asfortranarray(table.iloc[:, 2:])
    start = time.process_time()
    model = adelie.glm.cox(0 * days, days.copy(), event.copy(), tie_method="breslow")
    options = {"min_ratio": 0.01, "intercept": False, "progress_bar": False}
    adelie.cv_grpnet(x, model, n_folds=10, seed=0, **options)
    return {"seconds": time.process_time() - start}


if __name__ == "__main__":
    numbers = np.fromfile(sys.argv[2])  # the shape, then the values
    table = pd.DataFrame(numbers[2:].reshape(numbers[:2].astype(int))).add_prefix("g")
    peers = {"pywgcna": pywgcna, "pgmpy": pgmpy, "adelie": adelie}
    print("\n" + json.dumps(peers[sys.argv[1]](table)))
