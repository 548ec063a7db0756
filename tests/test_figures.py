"""Every public plot stays legible with long names, and with 2 or 12 groups.

The plots are found on the results of `catalogue.py`, so a new one is drawn here too.
"""

import ast
import inspect
from functools import cache
from itertools import combinations
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from calls import PANDAS, Call
from catalogue import catalogue
from legibility import faults
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from studies import GENES, PATIENTS, STUDIES, Study

import rare_omics as ro

SHORT = [
    *"abcdefghijkl",
    *(*GENES, *PATIENTS, *STUDIES, *Study(0).sets, *Study(0).sites.unique()),
    *("first", "second", "protein"),
]
# They differ only at the end, so that no figure can get by with cutting them.
LONG = {
    e: f"{'Undifferentiated pleomorphic sarcoma with'[: 39 - len(e)]} {e}"
    for e in SHORT
}


@cache
def lengthened_call(call):
    inputs = {name: lengthened(each) for name, each in call.inputs.items()}
    return Call(call.function, **inputs)


def lengthened(given):
    """The same input, with 40 characters in every name."""
    if isinstance(given, Call):
        return lengthened_call(given)
    if isinstance(given, PANDAS):
        given = given.rename(index=LONG).map(lengthened)
        return given.rename(columns=LONG) if given.ndim == 2 else given
    if isinstance(given, dict):
        return {lengthened(key): lengthened(each) for key, each in given.items()}
    if isinstance(given, list):
        return [lengthened(each) for each in given]
    return LONG.get(given, given) if isinstance(given, str) else given


def with_twelve(call):
    """Ask a method that finds its own groups for twelve."""
    sizes = {"k": 12, "max_k": 13 if "labels" in call.inputs else 12}
    changed = {name: size for name, size in sizes.items() if name in call.inputs}
    if "labels" in call.inputs and np.ndim(call.inputs["labels"]) == 1:
        changed["labels"] = Study(0, 12).groups
    return call.using(**changed) if "discover" not in repr(call.function) else call


def has_groups(call):
    """Whether a call is given groups, or a number of them."""
    given = call.inputs.values()
    return (
        "k" in call.inputs
        or "formula" in call.inputs
        or any(each is Study(0, 12).groups for each in given)
        or any(has_groups(each) for each in given if isinstance(each, Call))
    )


def drawable(thing, depth=2):
    """A result, and the results that it holds."""
    if isinstance(thing, dict):
        parts = thing.values()
    elif type(thing).__module__.startswith("rare_omics"):
        yield thing
        parts = getattr(thing, "__dict__", {}).values()
    else:
        parts = ()
    for part in list(parts) if depth else ():
        yield from drawable(part, depth - 1)


def plots(thing, cohort):
    """Each plot method of a result, with whatever it must be given."""
    known = {
        "cohort": lambda: cohort.value,
        "layer": lambda: "rna",
        "patient": lambda: LONG["P05"],
        "gene": lambda: LONG["G03"],
        "family": lambda: thing.table["family"].iloc[0],
        "k": lambda: max(thing.table.index),
    }
    for name, method in inspect.getmembers(type(thing), inspect.isfunction):
        if name.split("_")[0] == "plot":
            wanted = list(inspect.signature(method).parameters.values())[1:]
            yield (
                method,
                {
                    each.name: known[each.name]()
                    for each in wanted
                    if each.name == "family"
                    or (each.default is each.empty and each.kind != each.VAR_KEYWORD)
                },
            )


def further(s, calls):
    """Results that only a method gives, and plots that only an option draws."""
    details = Call(attribute, thing=calls["nbs"], name="details")
    index = Call(ro.explore.gene_index, cohort=s.cohort)
    return [
        details.then("subnetwork", subtype=1),
        details.then("survival", time=s.time, event=s.event, k=2, rounds=10),
        calls["transfer"].then("assign", data=s.x),
        index.then("profile", gene="G03", by=s.groups),
        calls["mfa.fit"].then("plot", groups=s.groups),
        calls["mfa.impute"].then("plot", groups=s.groups),
        calls["limma"].then("plot", kind="ma"),
        calls["reference.select"].then("plot", kind="genes"),
        calls["reference.select"].then("plot", kind="embedding"),
        calls["heatmap"].inputs["self"].using(clinical=["age", "batch"]),
        calls["oncoplot"].inputs["self"].using(groups=s.groups, clinical=s.batch),
    ]


def attribute(thing, name):
    return getattr(thing, name)


@cache
def survey(groups):
    """The faults of every plot, by the name of its method."""
    study, found = Study(0, groups), {}
    calls = catalogue(study)
    for number, call in enumerate([*further(study, calls), *calls.values()]):
        if groups == 12 and not has_groups(call):
            continue
        call = lengthened(with_twelve(call) if groups == 12 else call)
        try:
            result = call.value
        except ro.InputError:
            if groups == 2:
                raise
            continue  # an analysis of two groups
        if isinstance(result, Figure | Axes):
            found[f"further call {number}"] = faults(result.figure)
        plt.close("all")
        for thing in drawable(result):
            for method, given in plots(thing, lengthened(study.cohort)):
                if (name := f"{method.__module__}.{method.__qualname__}") not in found:
                    try:
                        figure = method(thing, **given).figure
                    except ro.InputError:
                        continue  # this result has nothing of the kind to draw
                    found[name] = faults(figure)
                    plt.close(figure)
    return found


@pytest.mark.parametrize("groups", [2, 12])
def test_every_plot_is_legible(groups):
    found = {name: each[:3] for name, each in survey(groups).items() if each}
    assert not found, "\n".join(f"{name}: {each}" for name, each in found.items())


def test_every_plot_was_drawn():
    written = {
        f"{owner.name}.{method.name}"
        for path in Path(ro.__file__).parent.rglob("*.py")
        if "def plot" in (source := path.read_text(encoding="utf-8"))
        for owner in ast.parse(source).body
        if isinstance(owner, ast.ClassDef)
        for method in owner.body
        if getattr(method, "name", "").split("_")[0] == "plot"
    }
    two, twelve = ({".".join(e.split(".")[-2:]) for e in survey(k)} for k in (2, 12))
    missing = written - two - {"Result.plot"}
    assert not missing, f"Add to catalogue.py a call whose result has: {missing}"
    assert {"KaplanMeier.plot", "Markers.plot", "Subtypes.plot"} <= twelve


def test_the_checks_see_faults():
    figure, ax = plt.subplots(figsize=(2, 1), layout="constrained")
    ax.set_yticks([0.5, 0.51], [LONG["a"], LONG["b"]])
    ax.set_title("small", size=6)
    kinds = {each.split(":")[0] for each in faults(figure)}
    assert {"warning", "clipped", "overlap", "6.0 pt"} <= kinds


def test_twenty_colours_are_distinct():
    shades = [np.array(to_rgb(each)) for each in ro.figures.colours(20)]
    assert min(np.linalg.norm(a - b) for a, b in combinations(shades, 2)) > 0.15
    assert len(set(ro.figures.colours(60))) == 60


def key_colours(figure):
    """The colour beside each text of a figure's legend."""
    (legend,) = filter(None, (ax.get_legend() for ax in figure.axes))
    found = {}
    for text, mark in zip(legend.get_texts(), legend.legend_handles, strict=True):
        shade = mark.get_facecolor() if isinstance(mark, Patch) else mark.get_color()
        found[text.get_text().split(" ")[0].rstrip(":")] = to_hex(
            to_rgba_array(shade)[0]
        ).upper()
    return found


def test_a_group_keeps_its_colour_where_another_is_absent():
    s = Study(0, 4)
    rest = s.groups.index[s.groups != "a"]
    clinical = s.clinical.assign(time=s.time[rest])
    layers = {"rna": s.x, "protein": s.x.loc[rest], "calls": s.mutations.loc[rest]}
    cohort = ro.Cohort(layers, clinical=clinical, time="time", event="event")
    drawn = [
        ro.survival.kaplan_meier(cohort, groups="group").plot(),
        ro.survival.logrank(cohort, groups="group", permutations=99).plot(),
        ro.survival.rmst(cohort, groups="group", horizon=5).plot(),
        ro.survival.cumulative_incidence(s.time[rest], s.event, s.groups).plot(),
        ro.subtypes.heatmap(cohort, "group", layers="protein"),
        ro.subtypes.markers(cohort, "group", layer="protein").plot(),
        ro.mutations.oncoplot(layers["calls"], groups=s.groups),
        ro.mutations.compare(layers["calls"], s.groups).plot(),
        ro.mfa.fit({"protein": layers["protein"]}).plot(groups=s.groups),
    ]
    usual = ro.figures.group_colours(s.groups)
    for number, each in enumerate(drawn):
        shown = key_colours(each.figure)
        assert [shown[e] for e in "bcd"] == [usual[e] for e in "bcd"], number


def test_the_heatmap_shows_what_differs_above_the_right_patients():
    s = Study(0)
    shuffled = s.groups.sample(frac=1, random_state=1)
    figure = ro.subtypes.heatmap(s.cohort.value, shuffled, clinical="age", top=4)
    rna, protein, tracks = (ax.images[0].get_array() for ax in figure.axes[:3])
    assert to_hex(tracks[0, 0]).upper() == ro.figures.colours(1)[0]
    names = [each.get_text() for each in figure.axes[0].get_yticklabels()]
    raised = np.isin(names, GENES[:12])  # in the second group
    redness = (rna[..., 0] - rna[..., 2])[raised]
    assert (
        raised.sum() >= 2
        and redness[:, :20].mean() < -0.2 < 0.2 < redness[:, 20:].mean()
    )
    assert sum(to_hex(each) == "#bbbbbb" for each in protein[0]) == 4
    with pytest.raises(ro.InputError, match="agee"):
        ro.subtypes.heatmap(s.cohort.value, "group", clinical="agee")
