"""Files that released versions wrote must open, whole, and answer as they did.

`python tests/test_frozen.py` records the answers of any file that has none yet.
"""

import json
import shutil
import socket
from contextlib import chdir
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import rare_omics as ro

FROZEN = Path(__file__).parent / "frozen"
KINDS = {
    "rna": "counts",
    "tpm": "abundance",
    "protein": "continuous",
    "methylation": "proportion",
    "mutations": "binary",
    "copy_number": "categorical",
}


@cache
def new_patients(words=False):
    """Twelve patients whom no model has seen. Some lack layers, or single values."""
    kinds = KINDS | {"calls": "categorical"} if words else KINDS
    folder = FROZEN / "patients"
    tables = {
        name: pd.read_csv(folder / f"{name}.csv", index_col=0)
        for name in (*kinds, "clinical")
    }
    clinical = tables.pop("clinical")
    return ro.Cohort(tables, kinds, clinical, "months", "dead", "plate")


def subtypes(path):
    model, new = ro.subtypes.load(path), new_patients(words=True)
    rna = ro.Cohort({"rna": new.layers["rna"]}, {"rna": "counts"}, new.clinical)
    return {
        "probabilities": model.probabilities(new),
        "labels": model.predict(new),
        "from one layer": model.probabilities(rna),
        "axes": model.place(new) if "axes" in path.stem else None,
    }


def nbs(path):
    return {"probabilities": ro.subtypes.load(path).probabilities(new_patients())}


def classifier(path):
    model = ro.subtypes.load_classifier(path)
    return {
        f"rescale={rescale}": model.assign(
            new_patients(), rescale=rescale
        ).probabilities
        for rescale in (False, True)
    }


def risk(path):
    model, new = ro.risk.load(path), new_patients()
    binary = "binary" in path.stem
    return {
        "class": type(model).__name__,
        "settings": model.get_params(deep=False),
        "notes": model.notes_,
        "features": model.features_,
        "scores": model.predict(new),
        "risks": model.predict_proba(new)
        if binary
        else model.predict_survival(new, [5, 20]),
    }


def batch(path):
    model, new = ro.batch.load(path), new_patients()
    labels = {"batch": new.clinical["plate"]}
    if "covariates" in path.stem:
        labels["covariates"] = new.clinical[["age", "sex"]]
    if isinstance(model, ro.batch.RUVg):
        corrected = model.transform(new.layers["rna"])
    else:
        corrected = model.transform(new.layers["protein"].dropna(axis=1), **labels)
    return {
        "class": type(model).__name__,
        "settings": model.get_params(deep=False),
        "notes": model.notes_,
        "corrected": corrected.iloc[:, :8],
    }


def mfa(path):
    return {"coordinates": ro.mfa.load(path).transform(new_patients())}


def padma(path):
    scored = ro.pathways.load(path).transform(new_patients())
    return {"scores": scored.scores, "z": scored.z}


def modules(path):
    model, new = ro.networks.load(path), new_patients()
    if "covariates" in path.stem:
        return {"eigengenes": model.transform(new, covariates=["age"])}
    return {"eigengenes": model.transform(new.layers["protein"])}


def encoder(path):
    model = ro.reference.load(path)
    codes = model.transform(new_patients().layers["rna"])
    return {"codes": codes, "losses": model.table, "methods": model.methods}


def contents(cohort):
    layers = cohort.layers.items()
    return {
        "patients": sorted(cohort.patients),
        "names": {name: sorted(each) for name, each in layers},
        "measured": {name: sorted(each.index) for name, each in layers},
        "layers": {name: table.iloc[:, :8] for name, table in layers},
        **{
            name: getattr(cohort, name)
            for name in ("kinds", "batch", "survival", "time_unit", "features")
        },
    }


def cohort(path):
    saved = ro.read_cohort(path, quiet=True)
    found = contents(saved) | {"clinical": saved.clinical, "endpoints": saved.endpoints}
    meanings = {name: getattr(saved, name) for name in ("roles", "types", "assays")}
    return found | meanings | {"notes": dict.fromkeys(saved.notes, True)}


def manifest(path):
    return contents(ro.read_cohort(path, quiet=True))


def downloads(path):
    record = json.loads(next(path.glob("*/*.provenance.json")).read_text())
    server = "/".join(record["address"].split("/")[:3])
    client = ro.fetch.Client(path, {"string": server, "msigdb": server}, retries=0)
    network = ro.fetch.string(client=client)
    return {
        "sets": ro.fetch.msigdb(client=client),
        "network": network,
        "notes": {n: True for n in network.attrs["notes"] if "SHA-256" in n},
    }


def export(path):
    """The notebook must run. It fits afresh, so only what it stored has to stay."""
    cells = json.loads((path / "reproduce.ipynb").read_text())["cells"]
    with chdir(path):
        exec("\n".join(cell["source"] for cell in cells[1:]), made := {})
    report = made["report"]
    (table,) = (t for name, t in report.tables.items() if "added" in name.lower())
    return contents(made["cohort"]) | {
        "k": made["fit"].k,
        "added table": table,
        "added text": "Zoë&#39;s added table" in report.html,
    }


# A file's name begins with that of the function that opens and questions it.
OPENERS = {
    each.__name__: each
    for each in (
        *(subtypes, nbs, classifier, risk, batch, mfa, padma, modules, encoder),
        *(cohort, manifest, downloads, export),
    )
}
FILES = sorted(FROZEN.glob("format_*/*"))


def plain(value):
    """Answers as JSON holds them, with tables by column and then by row."""
    if isinstance(value, pd.DataFrame | pd.Series | dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return float(f"{value:.7g}")
    return value if isinstance(value, int) else str(value)


def answers_file(path):
    return FROZEN / "answers" / f"{path.parent.name}-{path.stem}.json"


def answer(path, scratch):
    # Opening may write beside a folder's files.
    opened = Path(shutil.copytree(path, scratch / path.name)) if path.is_dir() else path
    return plain(OPENERS[path.stem.split("-")[0]](opened))


def assert_kept(found, expected, where):
    """Later versions may add keys and columns, but lose and change none."""
    if isinstance(expected, dict):
        for key, each in expected.items():
            assert key in found, f"{where} has lost {key}"
            assert_kept(found[key], each, f"{where}: {key}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), where
    else:
        assert found == expected, where


@pytest.mark.filterwarnings("ignore::rare_omics.InputWarning")
@pytest.mark.parametrize("path", FILES, ids=lambda path: answers_file(path).stem)
def test_a_released_file_answers_as_it_did(path, tmp_path, monkeypatch):
    def refuse(*_, **__):
        pytest.fail("The cached download was not used.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    expected = json.loads(answers_file(path).read_text())
    assert_kept(answer(path, tmp_path), expected, path.name)


if __name__ == "__main__":
    from tempfile import TemporaryDirectory

    for path in FILES:
        if not answers_file(path).exists():
            with TemporaryDirectory() as scratch:
                answers_file(path).write_text(json.dumps(answer(path, Path(scratch))))
