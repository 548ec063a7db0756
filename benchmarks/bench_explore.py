"""How long each control of each explorer takes to answer, figures included."""

import time
from functools import partial

import matplotlib
import numpy as np
from measure import cpu_seconds, run_parts, show

import rare_omics as ro
from rare_omics.explore.controls import Checks, Picker
from rare_omics.simulate import Layer

matplotlib.use("Agg")


def another(control: object) -> object:
    """A value that the control does not have now."""
    if isinstance(control, Checks):
        return control.value[:-1]
    if isinstance(control, Picker):
        return control.names[1]
    if hasattr(control, "options"):
        step = 2 if len(control.options) > 6 else 1
        return control.options[(control.index + step) % len(control.options)][1]
    return not control.value if isinstance(control.value, bool) else control.value * 2


def measure(title: str, explorers: dict) -> None:
    rows = []
    for name, make in explorers.items():
        start = time.process_time()
        explorer = make()
        opening, new, again = time.process_time() - start, {}, []
        first = {label: each.value for label, each in explorer.controls.items()}
        for label, control in explorer.controls.items():
            if control.layout.display == "none":
                continue
            move = partial(setattr, control, "value", another(control))
            back = partial(setattr, control, "value", control.value)
            new[label] = cpu_seconds(move)
            assert explorer.table is not None, explorer.summary
            again.append(cpu_seconds(back))
            explorer.set(**first)  # one control can move another
        rows.append(
            {
                "explorer": name,
                "opening": opening,
                "seen before, worst": max(again),
                "table tab": cpu_seconds(
                    partial(setattr, explorer.tabs, "selected_index", 1)
                ),
                "new view": ", ".join(f"{label} {new[label]:.2f}" for label in new),
            }
        )
    show(f"{title}: CPU seconds", rows)


def on_cohort(cohort: ro.Cohort, layer: str, by: str, labels: str) -> dict:
    scan = ro.meta.scan(cohort, layer, by=by)
    return {
        "subtypes": lambda: ro.explore.subtypes(cohort).set(k=3),
        "tree": partial(ro.explore.tree, cohort, labels),
        "gene": partial(ro.explore.gene, cohort),
        "forest": partial(ro.explore.forest, scan),
        "pathways": partial(ro.explore.pathways, cohort),
    }


def acc() -> None:
    tumors = ro.reference.tissue_medians().tumors.loc[["ACC"]]
    others = {
        "power": ro.explore.power,
        "reference": partial(ro.explore.reference, tumors),
    }
    measure("ACC", others | on_cohort(ro.datasets.acc(), "rna", "sex", "COC"))


def large() -> None:
    genes = sorted(set().union(*ro.datasets.gene_sets("reactome").values()))[:10_000]
    plans = {kind: Layer(kind, len(genes), 200) for kind in ("counts", "continuous")}
    made, truth, _ = ro.simulate.cohort(300, layers=plans)
    cohort = ro.Cohort(
        {name: each.set_axis(genes, axis=1) for name, each in made.layers.items()},
        clinical=made.clinical.assign(site=np.arange(300) % 4, group=truth),
        time=made.time,
        event=made.event,
    )
    title = "300 patients, 20,000 features"
    measure(title, on_cohort(cohort, "continuous", "site", "group"))


if __name__ == "__main__":
    run_parts(acc, large)
