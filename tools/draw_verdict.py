"""Draw docs/images/verdict.png, the first figure of the README and the site."""

from pathlib import Path

import matplotlib.pyplot as plt

import rare_omics as ro

cohort = ro.datasets.leukaemia()
fit = ro.subtypes.discover(cohort)
with ro.figures.style():
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), width_ratios=[1, 1])
    fit.plot(left)
    left.legend(loc="upper center", ncols=2, bbox_to_anchor=(0.5, -0.15))
    left.set_title(f"{len(cohort.patients)} leukaemias, without their labels")
    fit.tree.plot(right, known=cohort.clinical["subtype"])
    figure.savefig(Path(__file__).parents[1] / "docs/images/verdict.png", dpi=150)
