"""The package works when installed, away from the checkout and its dev tools."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Python runs this at start-up: the dev tools are gone, and so is the network.
BARE_MACHINE = """
import socket, sys

class Absent:
    def find_spec(self, name, *_):
        if name in ("nbdev", "fastcore", "torch", "pytest", "IPython"):
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Absent())
socket.socket.connect = socket.getaddrinfo = None
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo(source, tmp_path):
    if source == "git":
        if not (ROOT / ".git").exists():
            pytest.skip("not a git checkout")
        package = f"git+{ROOT.as_uri()}"
    else:
        clutter = shutil.ignore_patterns(
            ".*", "tests", "build", "*.egg-info", "_*docs", "_proc"
        )
        copy = shutil.copytree(ROOT, tmp_path / "copy", ignore=clutter)
        # By way of the source distribution, so that it is checked too.
        run(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, copy)
        (package,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, package)
    (site / "sitecustomize.py").write_text(BARE_MACHINE)
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = run(
        sys.executable, "-c", "import rare_omics; print(rare_omics.__file__)", **away
    )
    assert where.startswith(str(site))
    assert "128 patients" in run(site / "bin/rare-omics", "demo", **away)
    assert "leukaemia" in (tmp_path / "report.html").read_text(encoding="utf-8")
    run(site / "bin/rare-omics", "workshop", "course", "--copy-only", **away)
    lessons = {each.name for each in (ROOT / "nbs/workshop").glob("*.ipynb")}
    for folder in ("course", "course/solutions"):
        copies = {each.name for each in (tmp_path / folder).glob("*.ipynb")}
        assert lessons <= copies and len(copies - lessons) == 10


def test_a_read_only_copy_works_without_a_home(tmp_path):
    """Files stand where each cache folder would go, which stops even root."""
    clutter = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(ROOT / "rare_omics", tmp_path / "rare_omics", ignore=clutter)
    for marker in copy.rglob("__init__.py"):
        marker.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG", "NUMBA"))}
    script = """
import importlib, pathlib, rare_omics as ro
assert pathlib.Path(ro.__file__).is_relative_to(pathlib.Path.cwd())
for file in pathlib.Path("rare_omics").rglob("*.py"):
    if "numba" in (text := file.read_text("utf-8")) or "core.compiling" in text:
        importlib.import_module(".".join(file.with_suffix("").parts))
ro.power.curves([0.5]).plot()
print(ro.genetics.hardy_weinberg([25, 50, 25]))
"""
    homeless = kept | {"HOME": str(tmp_path / "home"), "MPLBACKEND": "Agg"}
    printed = run(sys.executable, "-c", script, cwd=tmp_path, env=homeless)
    assert float(printed) == pytest.approx(1)


def test_importing_the_package_loads_no_heavy_library():
    loaded = run(
        sys.executable, "-c", "import sys, rare_omics; print(*sys.modules)"
    ).split()
    assert not {"numpy", "pandas", "matplotlib", "torch"} & set(loaded)


def test_bundled_files_are_small():
    files = [*(ROOT / "rare_omics/bundled").rglob("*"), *ROOT.glob("nbs/workshop/*")]
    assert sum(each.stat().st_size for each in files) < 10e6
