import json
import os
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
settings.register_profile("thorough", deadline=None, max_examples=500)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip what needs torch or a browser, which `tools/test_versions` leaves out."""
    try:
        return (yield)
    except ImportError as error:
        missing = getattr(error.__cause__, "name", error.name) or ""
        if missing.partition(".")[0] not in ("torch", "playwright"):
            raise
        pytest.skip(f"needs {missing}")


@pytest.fixture(scope="session")
def reference():
    """Folder of the small reference values that are committed with the tests."""
    return ROOT / "tests" / "reference"


@pytest.fixture(scope="session")
def answers(reference):
    """R's answers for the tables in `reference / "clinical"`."""
    return json.loads((reference / "clinical" / "answers.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def shared():
    """Folder of validation data that may not be redistributed; skips if absent."""
    folder = Path(os.environ.get("RARE_OMICS_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip("validation data are absent; set RARE_OMICS_SHARED")
    return folder


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def pytest_make_parametrize_id(val):
    """Archives hold the time, which would give each worker other test names."""
    return "bytes" if isinstance(val, bytes) else None
