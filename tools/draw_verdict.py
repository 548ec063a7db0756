"""Draw docs/images/verdict.png, the first figure of the README and the site."""

from pathlib import Path

import matplotlib.pyplot as plt

import rare_omics as ro
from rare_omics.core.figures import GREY, PALETTE, style

cohorts = {
    "Three subtypes were planted": ro.simulate.cohort(n=90, k=3, effect=1.2),
    "Only a gradient was planted": ro.simulate.cohort(n=90, k=1, gradient="skewed"),
}
with style():
    figure, axes = plt.subplots(1, 2, figsize=(8, 3.1))
    for ax, (truth, drawn) in zip(axes, cohorts.items(), strict=True):
        fit = ro.subtypes.discover(drawn.cohort)
        found = fit.k > 1
        x, y = (fit.latent[name] for name in fit.latent.columns[:2])
        ax.scatter(
            x, y, 22, [PALETTE[each - 1] if found else GREY for each in fit.labels]
        )
        answer = f"{fit.k} subtypes" if found else "no evidence of subtypes"
        title = f"{truth}\ndiscover: {answer} (p = {fit.p_value:.2g})"
        ax.set(title=title, xlabel=x.name, ylabel=y.name, xticks=[], yticks=[])
    figure.savefig(Path(__file__).parents[1] / "docs/images/verdict.png", dpi=150)
