"""The catalogue's calls in their Cohort form, and studies with one hidden link."""

from copy import copy
from functools import cache

import numpy as np
import pandas as pd
from calls import Call
from catalogue import AREAS, data, families, variants
from studies import GENES, PATIENTS, Study

import rare_omics as ro

DATA = ("x", "X", "counts", "samples", "tumors", "mutations", "cohort", "data")
# What results call a plain table.
LAYER_NAMES = {"X": "omics", "mutations": "mutations"}
LINKS = ("batch", "depth", "patient")


def _is_layer(value, rows):
    wide = isinstance(value, pd.DataFrame) and value.shape[1] > 5
    return wide and value.index.isin(rows).all()


def cohort_form(call, study):
    """The same call with a Cohort and column names; None if it takes no layer."""
    inputs, sheet = dict(call.inputs), study.clinical
    given = [name for name in DATA if _is_layer(inputs.get(name), study.x.index)]
    if not given and not ({"time", "event", "groups"} <= inputs.keys()):
        return None
    declared = inputs.pop("batch", inputs.pop("strata", None)) is not None
    if declared or study.batch_matters:
        declared = "batch"
    layer = inputs[given[0]] if given else study.x
    cohort = Call(
        ro.Cohort,
        layers={LAYER_NAMES.get(given[0] if given else "", "rna"): layer},
        clinical=sheet,
        time="time",
        event="event",
        batch=declared or None,
    )
    for name, value in list(inputs.items()):
        if name in ("time", "event"):
            del inputs[name]
        elif value is study.age:
            inputs[name] = ["age"]
        elif value is study.groups and name in ("groups", "outcome", "labels", "y"):
            inputs[name] = "group"
    if call.function is ro.risk.path:
        inputs["clinical"] = []  # which a table has none of
    return Call(call.function, **inputs | {given[0] if given else "time": cohort})


def untidy(seed):
    """A study as files hold one: sample barcodes, and gaps in the batch and in age."""
    study = copy(Study(seed))
    study.batch_matters = False
    patients = pd.Index([f"TCGA-AA-00{each[1:]}" for each in PATIENTS])
    for name in ("x", "few", "counts", "mutations"):
        setattr(study, name, getattr(study, name).set_axis(patients + "-01A"))
    sheet = study.clinical.set_axis(patients)
    sheet.loc[patients[16:24], "batch"] = None
    _take_columns(study, sheet)
    return study


def _take_columns(study, sheet):
    study.clinical, study.age = sheet, sheet[["age"]]
    study.time, study.event = sheet["time"], sheet["event"]
    study.groups, study.batch = sheet["group"], sheet["batch"]


def linked(link, seed, n=60):
    """A study whose data say nothing of the outcome, except through `link`."""
    study, rng = copy(Study(0)), np.random.default_rng([seed, LINKS.index(link)])
    ids = pd.Index([f"P{each:02}" for each in range(n)])
    who = np.arange(n) // 3 if link == "patient" else np.arange(n)
    side = who % 2  # the second batch, or the shallow libraries, fare worse
    death = rng.exponential(np.where(side, 8, 40) if link != "patient" else 20, n)[who]
    end = rng.uniform(20, 90, n)[who]
    sheet = {
        "time": np.minimum(death, end),
        "event": 1 * (death < end),
        "age": rng.uniform(20, 80, n)[who],
        "group": np.take(["a", "b"], side ^ (rng.random(n) < 0.2)[who]),
        "batch": np.take(
            ["first", "second"], side if link == "batch" else who // 2 % 2
        ),
    }
    if link == "patient":
        sheet["subject"] = [f"S{each}" for each in who]
    _take_columns(study, pd.DataFrame(sheet, ids))

    def logs(low):
        own = rng.normal(0, 0.7, (n, 60))[who] + rng.normal(0, 0.1, (n, 60))
        shifts = np.outer(side, rng.normal(0, 1, 60)) * (link == "batch")
        return pd.DataFrame(rng.uniform(low, 9, 60) + own + shifts, ids, GENES)

    depth = np.where(side, 0.25, 1) if link == "depth" else np.ones(n)
    expected = (2 ** logs(-1)).mul(depth * rng.lognormal(0, 0.15, n), axis=0)
    study.counts = pd.DataFrame(rng.poisson(expected), ids, GENES)
    study.x = study.counts if link == "depth" else logs(6)
    study.few, study.protein = study.x.iloc[:, :6], logs(6).iloc[:, :20]
    rate = np.where(side, 0.35, 0.1) if link == "batch" else np.full(n, 0.35)
    calls = rng.random((n, 60))[who] < rate[:, None]
    study.mutations = pd.DataFrame(1 * calls, ids, GENES)
    study.batch_matters = link == "batch"
    study.cohort = Call(
        ro.Cohort,
        layers={"rna": study.x, "protein": study.protein},
        clinical=study.clinical,
        time="time",
        event="event",
        batch="batch" if link == "batch" else None,
    )
    return study


def _from_table(result):
    """Two groups, each against the rest, give every p-value twice."""
    table = result.table
    if "statistic" in table and "subtype" in table:
        table = table[table["subtype"] == table["subtype"].iloc[0]]
    return table["p"].dropna()


# The calls that test the data against an outcome, and where their p-values are.
TESTS = {
    **dict.fromkeys(
        "cox_scan limma voom negative_binomial analyse camera global_test "
        "pathways.combine_p gsea_samples padma.scan mutations.compare markers "
        "subtypes.pathways alterations meta.scan module_traits".split(),
        _from_table,
    ),
    **dict.fromkeys(
        ["logrank", "prognosis", "transfer", "discover"], lambda r: [r.p_value]
    ),
    "risk.evaluate": lambda result: [0.0 if result.improves else 1.0],
}


@cache
def linked_calls(link, seed):
    """Those calls on a `linked` study, with a Cohort that declares what it can."""
    study = linked(link, seed)
    areas = (area for area in AREAS if area not in (data, families, variants))
    calls = {name: call for area in areas for name, call in area(study).items()}
    calls["cox_scan"] = calls["cox_scan"].using(x=study.x)
    calls = {name: cohort_form(calls[name], study) or calls[name] for name in TESTS}
    whole, fair = study.cohort, {"built_from": []}
    mutations = whole.using(layers={"mutations": study.mutations})
    both = whole.using(layers=whole.inputs["layers"] | {"mutations": study.mutations})
    modules = Call(
        ro.networks.wgcna, x=whole, layer="rna", min_size=5, prune=False, power=6
    )
    changes = {
        "subtypes.pathways": fair,
        "alterations": fair | {"cohort": mutations},
        "transfer": {"permutations": 19},
        "risk.evaluate": {"cohort": both},
        "meta.scan": {"layer": "rna", "by": "group", "method": "fixed"},
    }
    calls |= {name: calls[name].using(**each) for name, each in changes.items()}
    calls["module_traits"] = Call(ro.networks.module_traits, fit=modules, traits=whole)
    if link == "depth":  # these see no layer, and the groups truly differ in survival
        del calls["logrank"], calls["prognosis"]
    return calls


def p_values(link, name, seeds):
    """All of one analysis's p-values, over several linked studies."""
    calls = (linked_calls(link, seed).get(name) for seed in seeds)
    return [np.asarray(TESTS[name](call.run()), float) for call in calls if call]
