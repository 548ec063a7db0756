"""Error rates of testing after batch correction."""

import numpy as np
import pandas as pd
from measure import rate, run_parts, show

import rare_omics as ro


def levels():
    rng = np.random.default_rng(2)
    batch, groups = np.repeat([0, 1], 30), np.repeat([0, 1, 0, 1], [27, 3, 3, 27])
    x = pd.DataFrame(
        rng.normal(size=(60, 20_000)) + rng.normal(0, 0.5, (2, 20_000))[batch]
    )
    routes = {
        "batch ignored": ro.differential.limma(x, groups),
        "combat, then limma": ro.differential.limma(
            ro.batch.combat(x, batch, groups), groups
        ),
        "remove, then limma": ro.differential.limma(
            ro.batch.remove(x, batch, groups), groups
        ),
        "batch in the test": ro.differential.limma(x, groups, batch=batch),
    }
    rows = [
        {"route": name, "p < 0.05": rate((result.table["p"] < 0.05).sum(), x.shape[1])}
        for name, result in routes.items()
    ]
    calls = 0
    for seed in range(1000):
        noise = rng.normal(size=(60, 20)) + np.outer(groups, rng.normal(size=20))
        diagnosis = ro.batch.diagnose(
            pd.DataFrame(noise), batch, groups, permutations=39, random_state=seed
        )
        calls += diagnosis.p_value <= 0.05
    rows.append({"route": "diagnose, no batch effect", "p < 0.05": rate(calls, 1000)})
    show("False positives; batches split 27:3 and 3:27", rows)


if __name__ == "__main__":
    run_parts(levels)
