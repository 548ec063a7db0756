"""Family analyses: agreement with MLINK, coverage and false-positive rates.

MLINK (from FASTLINK) is compared if it is on the PATH.
"""

import re
import resource
import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import ROOT, rate, run_parts, show

from rare_omics import genetics
from rare_omics.genetics import TraitModel, simulate_families
from rare_omics.genetics._families.trait import AT_RISK

THETAS = (0.0, 0.1, 0.2, 0.3, 0.4)


def mlink_pedigree(pedigree, breaker):
    """The pointer format of LINKAGE; `breaker` is copied to open a loop."""
    lines = []
    for number, name in enumerate(pedigree.families, start=1):
        one = pedigree.family(name)
        status = one.table.affected.map({1: 2, 0: 1}).fillna(0).astype(int)
        columns = [one.links.father + 1, one.links.mother + 1, 2 - one.links.male]
        rows = np.column_stack(
            [*columns, 0 * status, status, one.markers.calls[:, 0] + 1]
        )
        rows[0, 3] = 1
        if breaker is not None:
            original = one.table.index.get_loc(breaker)
            rows[original, 3] = 2
            rows[:, :2][rows[:, :2] == original + 1] = len(rows) + 1
            rows = np.vstack([rows, [0, 0, *rows[original, 2:]]])

        def first(found):
            return found.argmax() + 1 if found.any() else 0

        for person, (father, mother, *rest) in enumerate(rows, start=1):
            later = (np.arange(len(rows)) >= person) & (father > 0)
            pointers = [first((rows[:, :2] == person).any(axis=1))]
            pointers += [
                first(later & (rows[:, k] == [father, mother][k])) for k in (0, 1)
            ]
            cells = [number, person, father, mother, *pointers, *rest]
            lines.append(" ".join(map(str, cells)))
    return "\n".join(lines) + "\n"


def mlink(pedigree, model, breaker=None):
    """LOD scores at the first marker, and the CPU seconds that MLINK took."""
    risks = np.take([model.phenocopy, model.penetrance], AT_RISK[model.inheritance])
    shares = pedigree.markers.frequencies(0)
    parameters = [
        [2, 0, int(model.x_linked), 5],
        *(
            [0, 0.0, 0.0, 0],
            [1, 2],
            [1, 2],
            [1 - model.frequency, model.frequency],
            [1],
        ),
        *([risks, risks[::2]] if model.x_linked else [risks]),
        *([3, len(shares)], shares, [0, 0], [0.0], [1, 0.1, 0.45]),
    ]
    with TemporaryDirectory() as folder:
        text = "".join(" ".join(map(str, line)) + "\n" for line in parameters)
        Path(folder, "datafile.dat").write_text(text)
        Path(folder, "pedfile.dat").write_text(mlink_pedigree(pedigree, breaker))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        for program in ("unknown", "mlink"):
            run = {"capture_output": True, "input": b"", "timeout": 120}
            subprocess.run([program], cwd=folder, check=True, **run)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        found = re.findall(
            r"LOD SCORE =\s*(\S+)", Path(folder, "outfile.dat").read_text()
        )
    return np.array(found[1:6], dtype=float), seconds


def against_mlink():
    if not shutil.which("mlink"):
        return
    cases = []
    for inheritance in ("dominant", "recessive", "x_recessive"):
        model = TraitModel(inheritance, 0.05, 0.8, 0.01)
        drawn = simulate_families(
            model, 30, markers={"m": 0.05}, alleles=8, min_affected=3
        )
        drawn.markers.calls[drawn.links.father < 0] = -1
        cases.append((f"30 {inheritance}, founders untyped", drawn, model, None))
    cousins = genetics.read_pedigree(ROOT / "tests/reference/genetics/cousins.ped")
    cases.append(
        ("cousin marriage", cousins, TraitModel("recessive", 0.01, 0.9, 0.001), "7")
    )
    rows = []
    for label, pedigree, model, breaker in cases:
        ours = genetics.linkage(pedigree, model, thetas=THETAS).curves.iloc[0]
        theirs, _ = mlink(pedigree, model, breaker)
        gap = np.abs(ours - theirs).max()
        rows.append({"families": label, "LOD": theirs.max(), "largest gap": gap})
    print("MLINK on the cousin marriage:", theirs)
    show("LOD curves against MLINK", rows)


def preferred(model, tested, seed):
    """Forty families. One with one case is recruited 40% as often, with two 70%."""
    table = simulate_families(model, 120, tested=tested, random_state=seed).table
    cases = table.groupby("family", sort=False).affected.sum()
    luck = np.random.default_rng(seed).random(len(cases))
    kept = cases.index[luck < 0.1 + 0.3 * cases][:40]
    return genetics.Pedigree(table[table.family.isin(kept)])


def coverage(studies=80):
    rows = []
    mild = TraitModel("dominant", 0.02, 0.2, 0.002)
    for label, model, tested, least in [
        ("dominant, untested", TraitModel("dominant", 0.005, 0.6, 0.002), 0, 1),
        ("by age, tested", TraitModel("dominant", 0.005, 0.4, 0.002, 2), 0.5, 1),
        ("recessive, untested", TraitModel("recessive", 0.05, 0.8, 0.001), 0, 1),
        ("tested, two cases needed", mild, 0.5, 2),
        ("tested, three cases needed", mild, 0.5, 3),
        ("tested, more cases preferred", mild, 0.5, None),
    ]:
        fits, naive = [], []
        for seed in range(studies):
            if least:
                families = simulate_families(
                    model, 40, tested=tested, min_affected=least, random_state=seed
                )
            else:
                families = preferred(model, tested, seed)
            fit = partial(genetics.segregation, families, model.inheritance)
            fits.append(fit().table.iloc[0])
            if seed < 5:
                naive.append(fit(ascertainment="none").table.estimate.iloc[0])
        table, truth = pd.DataFrame(fits), model.penetrance
        covered = ((table.ci_low <= truth) & (truth <= table.ci_high)).sum()
        means = {"mean": table.estimate.mean(), "uncorrected": np.mean(naive)}
        rows.append(
            {
                "model": label,
                "truth": truth,
                **means,
                "coverage": rate(covered, studies),
            }
        )
    show(f"Penetrance from 40 families, {studies} studies", rows)


def false_models(studies=40):
    sporadic = TraitModel("sporadic", penetrance=0.1, shape=1)
    rows = []
    for least in (1, 2):
        drawn = (
            simulate_families(sporadic, 15, min_affected=least, random_state=seed)
            for seed in range(studies)
        )
        behind = [
            genetics.segregation(each).table.delta_aic["sporadic"] for each in drawn
        ]
        rows.append(
            {"cases needed": least, "rate": rate(sum(np.array(behind) >= 4), studies)}
        )
    show("Sporadic studies in which a genetic model leads by 4 in AIC", rows)


if __name__ == "__main__":
    run_parts(against_mlink, coverage, false_models)
