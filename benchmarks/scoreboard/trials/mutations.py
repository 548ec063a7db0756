"""The tests on somatic mutations."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from bench_mutations import DRIVERS, PASSENGERS, cohort
from cohorts import mutations
from scipy.stats import hypergeom, norm

import rare_omics as ro
from scoreboard.nulls import Trial

GENES = DRIVERS + PASSENGERS


def fisher_mid_p(x, y, _=None):
    """Two-sided, for each column of `x` against the same column of `y`."""
    seen, outcomes = (x * y).sum(axis=0), np.arange(len(x) + 1)[:, None]
    chance = hypergeom.pmf(outcomes, len(x), x.sum(axis=0), y.sum(axis=0))
    own = chance[seen, np.arange(len(seen))]
    return (chance * (chance <= own * (1 + 1e-9))).sum(axis=0) - own / 2


def logistic(x, y, burden):
    """The score test of `y` in a logistic regression of `x` on the log burden."""
    design = np.stack(np.broadcast_arrays(1.0, np.log1p(burden))).T
    beta = np.zeros((x.shape[1], 2, 1))
    for _ in range(12):
        mean = 1 / (1 + np.exp(-(design @ beta).clip(-20, 20)))
        weighted = (design * mean * (1 - mean)).mT
        inverse = np.linalg.inv(weighted @ design + 1e-6 * np.eye(2))
        beta += (inverse @ design.mT @ (x.T[..., None] - mean)).clip(-2, 2)
    rest = y.T[..., None] - design @ inverse @ weighted @ y.T[..., None]
    variance = (rest**2 * mean * (1 - mean)).sum(axis=(1, 2))
    score = (rest * (x.T[..., None] - mean)).sum(axis=(1, 2))
    return 2 * norm.sf(np.abs(score) / np.sqrt(variance + 1e-9))


def mantel_haenszel(x, y, burden):
    """Within quartiles of the burden."""
    band = pd.DataFrame(burden).rank(pct=True).to_numpy() // 0.2501
    score = variance = 1e-9
    for inside in (band == each for each in range(4)):
        n, a, b = inside.sum(0).clip(2), (x * inside).sum(0), (y * inside).sum(0)
        score += (x * y * inside).sum(axis=0) - a * b / n
        variance += a * b * (n - a) * (n - b) / n**2 / (n - 1)
    return 2 * norm.sf(np.abs(score) / np.sqrt(variance))


def on_groups(test):
    def call(drawn):
        x = drawn.x[drawn.genes].loc[:, lambda t: t.sum() >= 5]
        values, y = x.to_numpy(int), drawn.groups.to_numpy(int)[:, None]
        burden = drawn.x.sum(axis=1).to_numpy()[:, None] + 0 * values
        return pd.Series(test(values, y + 0 * values, burden), x.columns)

    return call


def on_pairs(test):
    def call(drawn):
        genes = drawn.x[drawn.genes].loc[:, lambda t: t.sum() >= 3]
        a, b = (genes.iloc[:, each] for each in np.triu_indices(genes.shape[1], 1))
        x, y = a.to_numpy(int), b.to_numpy(int)
        burden = drawn.x.sum(axis=1).to_numpy()[:, None] + 0 * x
        return pd.Series(test(x, y, burden), map(pair, zip(a, b, strict=True)))

    return call


def pair(genes):
    return " ".join(sorted(genes))


def plant_drivers(drawn, rng, planted):
    """Four genes in about 35% of patients, two of which favour each group."""
    n, drawn.true = len(drawn.x), [f"planted{number}" for number in range(4)]
    side = np.outer(2 * drawn.groups - 1, [1, 1, -1, -1])
    chance = 1 / (1 + np.exp(0.6 - planted * side * 7 / n**0.5))
    drawn.x[drawn.true] = (rng.random(chance.shape) < chance).astype(np.int8)
    drawn.genes = [*drawn.genes, *drawn.true]
    return drawn


def plant_pairs(drawn, rng, planted):
    """One pair of drivers that co-occur, and one that are exclusive."""
    n, names = len(drawn.x), [f"planted{number}" for number in range(4)]
    first = rng.random((n, 2)) < 0.45
    chance = 1 / (1 + np.exp(-planted * (2 * first - 1) * [1, -1] * 9 / n**0.5))
    drawn.x[names] = np.hstack([first, rng.random((n, 2)) < chance]).astype(np.int8)
    drawn.genes, drawn.true = (
        [*drawn.genes, *names],
        [pair(names[::2]), pair(names[1::2])],
    )
    return drawn


def simulated(n, rng, planted, plant=plant_drivers, shift=0.0):
    x, groups = cohort(n, rng, hypermutated=0.1, shift=shift)
    return plant(SimpleNamespace(x=x, groups=groups, genes=GENES), rng, planted)


@cache
def sarcomas():
    return mutations("sarc").astype(np.int8)


def real(n, rng, planted, tilt=0.0):
    """Real tumours, dealt into groups by chance and, with `tilt`, by their burden."""
    x = sarcomas().sample(n, random_state=rng)
    x = x.loc[:, x.any()].copy()
    lean = tilt * (x.sum(axis=1).rank(pct=True) - 0.5) + rng.logistic(size=n)
    drawn = SimpleNamespace(
        x=x, groups=1 * (lean > 0), genes=x.sum().nlargest(20).index
    )
    return plant_drivers(drawn, rng, planted)


def compare(drawn):
    given = drawn.x, drawn.groups, drawn.genes
    return ro.mutations.compare(*given, reference=0).table


def interactions(drawn):
    table = ro.mutations.interactions(drawn.x, drawn.genes).table
    return table.set_axis([pair(each) for each in table.index])


STANDARDS = {
    "Fisher's mid-p": fisher_mid_p,
    "logistic on burden": logistic,
    "Mantel-Haenszel": mantel_haenszel,
}
Groups = partial(
    Trial,
    default=compare,
    standards={name: on_groups(test) for name, test in STANDARDS.items()},
    cohorts=100,
)
ROWS = [
    Trial(
        "mutations.interactions",
        partial(simulated, plant=plant_pairs),
        interactions,
        {name: on_pairs(test) for name, test in STANDARDS.items()},
        cohorts=60,
    ),
    Groups("mutations.compare", simulated),
    Groups("mutations.compare, at unequal burden", partial(simulated, shift=np.log(3))),
    Groups("mutations.compare, sarcomas", real, sizes=(60, 200)),
    Groups(
        "mutations.compare, sarcomas of unequal burden",
        partial(real, tilt=6),
        sizes=(60, 200),
    ),
]
