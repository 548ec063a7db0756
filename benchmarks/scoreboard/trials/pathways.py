"""The gene-set tests, and padma."""

from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from measure import SHARED

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import cohort, rna_counts
from scoreboard.trials.mutations import sarcomas


def in_sets(x, size):
    return dict(enumerate(x.columns.to_numpy().reshape(-1, size).tolist()))


def shift(drawn, genes, size):
    """Move some genes between the groups, by `size` of their SD over root n."""
    x, groups = drawn.x[genes], drawn.sheet["groups"]
    drawn.x[genes] = x + np.outer(groups, size * x.std() / len(x) ** 0.5)


def simulated(n, rng, planted, loading=0.6, size=3.5, background=False):
    """100 sets of 20 genes that correlate within their set. Ten are shifted.

    With a `background`, a tenth of all genes differ too, whatever their set.
    """
    drawn = cohort(n, rng, 2000)
    drawn.x += loading * np.repeat(rng.normal(size=(n, 100)), 20, axis=1)
    drawn.sets, drawn.true = in_sets(drawn.x, 20), range(10)
    return with_effects(drawn, rng, planted * size, background)


def with_effects(drawn, rng, size, background):
    for number, name in enumerate(drawn.true):
        shift(drawn, drawn.sets[name], size * (-1) ** number)
    if background:
        genes = rng.choice(drawn.x.columns, drawn.x.shape[1] // 10, replace=False)
        shift(drawn, genes, rng.choice([-9, 9], len(genes)))
    return drawn


@cache
def rectal_hallmarks():
    logs = ro.differential.log_cpm(rna_counts("tumor", "READ"))
    sets = ro.datasets.gene_sets("hallmark")
    sets = {name: logs.columns.intersection(genes) for name, genes in sets.items()}
    others = logs.columns[::4].union(np.concatenate(list(sets.values())))
    return logs[others.unique()], sets


def rectal(n, rng, planted, size=2.5, background=False):
    """Real tumours in arbitrary groups, and the Hallmark sets. Five are shifted."""
    drawn, (logs, sets) = cohort(n, rng, 1), rectal_hallmarks()
    drawn.x = logs.sample(n, random_state=rng).set_axis(drawn.x.index)
    drawn.sets, drawn.true = sets, rng.choice(list(sets), 5, replace=False)
    return with_effects(drawn, rng, planted * size, background)


def few_genes(n, rng, planted):
    """In each of ten sets, only two of the 20 genes are shifted."""
    drawn = simulated(n, rng, False)
    shift(drawn, [gene for k in drawn.true for gene in drawn.sets[k][:2]], planted * 8)
    return drawn


def by_purity(n, rng, planted):
    """Real tumours of low and of high purity, or in arbitrary groups."""
    drawn, (logs, sets) = cohort(n, rng, 1), rectal_hallmarks()
    sheet = pd.read_csv(SHARED / "data/gtex_tcga_counts/samples.tsv.gz", sep="\t")
    purity = sheet.set_index("sample")["purity_estimate"][logs.index].dropna()
    purity = purity.sample(n, random_state=rng)
    drawn.x, drawn.sets = logs.loc[purity.index].set_axis(drawn.x.index), sets
    if planted:
        drawn.sheet["groups"] = 1 * (purity > purity.median()).to_numpy()
    drawn.true = list(sets)
    return drawn


def survival(n, rng, planted):
    """The genes of ten sets follow a cause of death."""
    cause = rng.normal(size=n)
    drawn = simulated(n, rng, False)
    drawn.sheet = cohort(n, rng, 1, planted * cause).sheet
    drawn.x.iloc[:, :200] += planted * 7 / n**0.5 * cause[:, None]
    drawn.outcome = drawn.sheet[["time", "event"]]
    return drawn


def on_sets(test, **options):
    def call(drawn):
        outcome = getattr(drawn, "outcome", drawn.sheet["groups"])
        given = drawn.x, outcome, drawn.sets, drawn.sheet["age"]
        return getattr(ro.pathways, test)(*given, **options).table

    return call


def from_limma(test, bare=False, top=False, column="adjusted_p"):
    """A test of the differential result or, if `bare`, of its ranking or list."""

    def call(drawn):
        if (test, bare) not in (done := vars(drawn).setdefault("done", {})):
            found = ro.differential.limma(drawn.x, drawn.sheet["groups"])
            if top:
                found = replace(
                    found, table=found.table.assign(q=found.table.p.rank(pct=True))
                )
            if test == "gsea":
                ranks = found.table["statistic"] if bare else found
                result = ro.pathways.gsea(ranks, drawn.sets, population=50)
            elif bare:
                genes = found.significant().index
                result = ro.pathways.ora(genes, drawn.sets, found.table.index)
            else:
                result = ro.pathways.ora(found, drawn.sets)
            done[test, bare] = result.table
        return done[test, bare][column]

    return call


def new_patients(n, rng, planted):
    """A base of n tumours, and 20 others, in whom one pathway may be moved."""
    logs, sets = rectal_hallmarks()
    x = logs.sample(n + 20, random_state=rng).set_axis([f"P{i}" for i in range(n + 20)])
    for patient in x.index[n:] if planted else ():
        genes = sets[rng.choice(list(sets))]
        x.loc[patient, genes] += 2 * logs[genes].std()
    return SimpleNamespace(layers={"rna": x}, sets=sets, base=x.index[:n])


def new_mutations(n, rng, planted):
    """Likewise in sarcomas, whose newcomers may gain five mutations in one set."""
    x, sets = (
        sarcomas().sample(n + 20, random_state=rng),
        ro.datasets.gene_sets("hallmark"),
    )
    for patient in x.index[n:] if planted else ():
        genes = x.columns.intersection(sets[rng.choice(list(sets))])
        x.loc[patient, rng.choice(genes, 5, replace=False)] = 1
    return SimpleNamespace(layers={"mutations": x}, sets=sets, base=x.index[:n])


def padma(drawn):
    result = ro.pathways.padma(drawn.layers, drawn.sets, base=drawn.base)
    return result.patients["p"].drop(drawn.base)


SHUFFLED = {"permutations": 4999}
GLOBAL, CAMERA = on_sets("global_test", **SHUFFLED), on_sets("camera")
GAMMA = on_sets("combine_p", **SHUFFLED)
ASYMPTOTIC = {"asymptotic global test": on_sets("global_test", p_value="asymptotic")}
FIXED = {"CAMERA at 0.01": on_sets("camera", correlation=0.01)}
SELF_CONTAINED = ASYMPTOTIC | {
    "Fisher's method": on_sets("combine_p", method="fisher", **SHUFFLED)
}
TEXTBOOK = {"textbook GSEA": from_limma("gsea", column="p")}
SIGNALS = partial(rectal, size=5, background=True)
Tumours = partial(Trial, sizes=(20, 60), cohorts=60)
Sets = partial(Trial, sizes=(20, 60))
Gsea = partial(
    Sets, default=from_limma("gsea"), standards=TEXTBOOK | {"CAMERA": CAMERA}
)
Ora = partial(
    Sets,
    default=from_limma("ora"),
    standards={"Fisher's test": from_limma("ora", column="p")},
)
ROWS = [
    Sets("pathways.global_test", simulated, GLOBAL, SELF_CONTAINED),
    Sets("pathways.global_test, survival", survival, GLOBAL, SELF_CONTAINED),
    Tumours(
        "pathways.global_test, rectal tumours",
        partial(rectal, size=3.5),
        GLOBAL,
        ASYMPTOTIC,
    ),
    Sets("pathways.combine_p", simulated, GAMMA, SELF_CONTAINED),
    Sets("pathways.combine_p, two genes of a set", few_genes, GAMMA, SELF_CONTAINED),
    Tumours(
        "pathways.combine_p, rectal tumours by purity",
        by_purity,
        on_sets("combine_p", permutations=499),
        ASYMPTOTIC
        | {"Fisher's method": on_sets("combine_p", method="fisher", permutations=499)},
        sizes=(20,),
    ),
    Sets("pathways.gsea_samples", simulated, on_sets("gsea_samples", permutations=999)),
    Sets("pathways.camera", simulated, CAMERA, FIXED),
    Tumours("pathways.camera, rectal tumours", rectal, CAMERA, FIXED),
    Gsea("pathways.gsea, correlated genes", simulated),
    Gsea("pathways.gsea, independent genes", partial(simulated, loading=0, size=1.6)),
    Gsea("pathways.gsea, rectal tumours", rectal, cohorts=60),
    Gsea(
        "pathways.gsea, a bare ranking, rectal tumours",
        rectal,
        default=from_limma("gsea", bare=True),
        standards=TEXTBOOK,
        cohorts=60,
    ),
    Ora("pathways.ora, correlated genes", partial(simulated, size=5, background=True)),
    Ora("pathways.ora, rectal tumours", SIGNALS, cohorts=60),
    Ora(
        "pathways.ora, the top 5% of genes, rectal tumours",
        partial(rectal, size=4),
        default=from_limma("ora", top=True),
        standards={"Fisher's test": from_limma("ora", top=True, column="p")},
        cohorts=60,
    ),
    Ora(
        "pathways.ora, a bare list, rectal tumours",
        SIGNALS,
        default=from_limma("ora", bare=True),
        cohorts=60,
    ),
    Trial(
        "pathways.padma: a patient is flagged, rectal tumours",
        new_patients,
        padma,
        sizes=(20, 60),
    ),
    Trial(
        "pathways.padma: a patient is flagged, sarcoma mutations",
        new_mutations,
        padma,
        sizes=(60, 200),
    ),
]
