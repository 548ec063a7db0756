"""False findings where only a batch, depth or repeated patient links data and outcome.

Run `python benchmarks/bench_hidden_links.py [COHORTS]`. It prints the share of each
analysis's p-values that are at most 0.05, for the studies of `tests/forms.py`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from forms import LINKS, TESTS, p_values

if __name__ == "__main__":
    seeds = range(100, 100 + int(sys.argv[1] if len(sys.argv) > 1 else 100))
    shares = {
        (name, link): np.mean(np.concatenate(found) <= 0.05)
        for name in TESTS
        for link in LINKS
        if (found := p_values(link, name, seeds))
    }
    print(pd.Series(shares).unstack().round(3).to_string())
