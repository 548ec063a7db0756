"""Whether the omics add information to the clinical variables."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from cohorts import read

import rare_omics as ro
from rare_omics.risk.added_information import added_p
from rare_omics.risk.inputs import read_study
from rare_omics.risk.scaling import prepare
from scoreboard.inputs import clinical, named
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import as_cohort


def with_survival(x, age, risk, rng):
    sheet = pd.DataFrame(clinical(x.index, rng, 0.3 + 0.8 * age + risk))
    return SimpleNamespace(x=x, sheet=sheet.assign(age=age))


def simulated(n, rng, planted, causes=1):
    """200 genes, of which half echo the prognostic age. Some others set the risk."""
    x, age = named(rng.standard_t(5, (n, 200))), rng.normal(size=n)
    cause = rng.normal(size=n)
    x.iloc[:, 100:] += age[:, None]
    x.iloc[:, :causes] += cause[:, None] * (4 if causes == 1 else 0.5)
    x = x / x.std()
    return with_survival(x, age, planted * 6 / n**0.5 * cause, rng)


@cache
def proteins():
    return read("sarc/protein_rppa.tsv.gz").dropna(axis=1)


def sarcomas(n, rng, planted):
    """Real proteins. One stands for a clinical variable, and another sets the risk."""
    x = proteins().sample(n, random_state=rng).sample(frac=1, axis=1, random_state=rng)
    age, cause = (x.iloc[:, :2].rank(pct=True).to_numpy().T - 0.5) * 12**0.5
    return with_survival(x, age, planted * 6 / n**0.5 * cause, rng)


def adds_information(drawn):
    """The test alone, without the cross-validation that `evaluate` runs beside it."""
    study, rng = read_study(as_cohort(drawn), None), np.random.default_rng(drawn.seed)
    training = prepare(study, np.arange(len(study.ids)), rng)[1]
    return added_p(training, study.groups, drawn.seed)


def any_gene(drawn):
    sheet = drawn.sheet
    return ro.survival.cox_scan(
        drawn.x, sheet.time, sheet.event, sheet.age
    ).table.q.min()


def global_test(drawn):
    given = drawn.x, drawn.sheet[["time", "event"]], {"all": drawn.x.columns}
    return ro.pathways.global_test(*given, drawn.sheet.age, permutations=199).table.p


Information = partial(
    Trial,
    default=adds_information,
    standards={"any gene of a Cox scan": any_gene, "global test": global_test},
    sizes=(60, 200),
)
ROWS = [
    Information("risk.evaluate: adds information, one gene", simulated),
    Information(
        "risk.evaluate: adds information, 50 genes", partial(simulated, causes=50)
    ),
    Information("risk.evaluate: adds information, sarcoma proteins", sarcomas),
    Trial(
        "risk.evaluate: a gain in C is claimed",
        simulated,
        lambda d: ro.risk.evaluate(as_cohort(d), random_state=d.seed).improves,
        sizes=(60,),
    ),
]
