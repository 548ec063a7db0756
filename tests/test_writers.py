"""A write that fails leaves no half-written file, and spares the earlier one."""

import multiprocessing
import os
import re
import signal
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from catalogue import catalogue
from studies import Study

import rare_omics as ro

resource = pytest.importorskip("resource")
DISK_FULL = 10  # a child's exit status
STUDY = Study(0)
CALLS = catalogue(STUDY)


def fitted(name):
    """The result of a call, or the fit behind its prediction."""
    return CALLS[name].inputs.get("self", CALLS[name]).value


def save_cohort(path):
    ro.io.save_cohort(STUDY.cohort.value, path)


@cache
def report():
    return ro.report(ro.Cohort({"x": STUDY.few}), dict.fromkeys(STUDY.few.index, "all"))


# The name of a file, and how to get the function that writes it.
WRITERS = {
    "cohort.h5mu": lambda: save_cohort,
    "report.html": lambda: report().save,
    "table.xlsx": lambda: partial(ro.write_tables, STUDY.few.head(3)),
    "table.csv": lambda: partial(ro.write_tables, STUDY.x),
    "network.graphml": lambda: fitted("relevance").to_cytoscape,
    "network.cyjs": lambda: fitted("wgcna").to_cytoscape,
    **{
        f"{name}.npz": lambda name=name: fitted(name).save
        for name in (
            "ComBat",
            "RUVg",
            "mfa.fit",
            "padma",
            "wgcna",
            "encoder",
            "Fusion.predict",
            "icluster",
            "intnmf",
            "transfer",
        )
    },
}


def write_within(limit, on_reaching_it, write, path):
    """Run in a child, whose files cannot grow past `limit` bytes."""
    signal.signal(signal.SIGXFSZ, on_reaching_it)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    try:
        write(path)
    except OSError:
        os._exit(DISK_FULL)


def status_of_child(*job):
    child = multiprocessing.get_context("fork").Process(target=write_within, args=job)
    child.start()
    child.join(120)
    return child.exitcode


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_write_leaves_the_folder_as_it_was(name, tmp_path):
    write, path = WRITERS[name](), tmp_path / name
    write(path)
    half = path.stat().st_size // 2
    path.write_bytes(b"earlier")
    for target in (path, tmp_path / f"new {name}"):
        assert status_of_child(half, signal.SIG_IGN, write, target) == DISK_FULL
        with (
            patch("os.fsync", side_effect=KeyboardInterrupt),
            pytest.raises(KeyboardInterrupt),
        ):
            write(target)
    assert list(tmp_path.iterdir()) == [path]
    # A process that is killed half way cannot remove its hidden scratch folder.
    assert status_of_child(half, signal.SIG_DFL, write, path) == -signal.SIGXFSZ
    assert list(tmp_path.glob("[!.]*")) == [path] and path.read_bytes() == b"earlier"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_failed_export_leaves_no_folder(tmp_path):
    export = report().export
    assert status_of_child(2000, signal.SIG_IGN, export, tmp_path / "out") == DISK_FULL
    assert not list(tmp_path.iterdir())


def test_every_module_that_writes_does_so_atomically():
    writes = re.compile(r'\.(write_\w+|to_csv|to_excel|savez\w*)\(|open\(.*"wb?"')
    for module in Path(ro.__file__).parent.rglob("*.py"):
        source = module.read_text(encoding="utf-8")
        # These fill a scratch folder.
        if module.name in ("notebook.py", "archives.py"):
            continue
        is_atomic = "atomic_path(" in source or "scratch_folder(" in source
        assert is_atomic or not writes.search(source), module


@pytest.mark.parametrize("package", ["mfa", "networks", "pathways"])
def test_a_frozen_model_opens_and_scores_as_it_did(package, reference):
    # Two of the patients that the models were fitted to, and their scores then.
    patients = pd.read_csv(reference / "models/patients.csv", index_col=0)
    expected = pd.read_csv(reference / f"models/{package}_format_1.csv", index_col=0)
    model = getattr(ro, package).load(reference / f"models/{package}_format_1.npz")
    scored = model.transform(patients if package == "networks" else {"rna": patients})
    np.testing.assert_allclose(getattr(scored, "z", scored), expected, atol=1e-5)
