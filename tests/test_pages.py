"""Each page of the site runs as a reader would copy it, and passes its checks."""

import multiprocessing
import os

import pytest
from website import navigation, pages, running

PAGES, INTERNAL = navigation.published()
# The workshop's lessons run in a real kernel, in test_jupyter.py.
CELLS = {
    name: cells
    for name, path in PAGES.items()
    if not name.startswith("workshop/")
    and (cells := pages.all_code(path, name in INTERNAL))
}
# Each page gets a process of its own, in which only other libraries are already loaded.
PROCESSES = multiprocessing.get_context("forkserver")
LIBRARIES = ["matplotlib.pyplot", "numba", "pandas", "scipy.stats", "sklearn.cluster"]
PROCESSES.set_forkserver_preload(LIBRARIES)


@pytest.mark.parametrize("name", CELLS)
def test_the_code_on_a_page_runs_as_shown(name, tmp_path):
    with PROCESSES.Pool(1, os.chdir, [tmp_path]) as pool:
        pool.apply(running.run_page, [CELLS[name]])
