"""An explorer in JupyterLab, driven as a user would drive it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pandas as pd
import pytest

PATIENCE = 180  # seconds; a busy machine starts Jupyter slowly


@contextmanager
def jupyterlab(folder, cells):
    """Serve `folder` on the loopback address, and open a notebook of these cells."""
    from playwright.sync_api import expect, sync_playwright

    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, cells)),
        metadata={"kernelspec": {"name": "python3", "display_name": "Python"}},
    )
    nbformat.write(notebook, folder / "explore.ipynb")
    token, runtime = secrets.token_hex(), folder / ".jupyter"
    private = ("CONFIG", "DATA", "RUNTIME")
    environment = os.environ | {f"JUPYTER_{each}_DIR": str(runtime) for each in private}
    environment |= {"JUPYTER_TOKEN": token, "IPYTHONDIR": str(runtime)}
    environment.pop("MPLBACKEND", None)
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={folder}"),
        # Nothing may be asked of the internet.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    server = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
    try:
        info, deadline = runtime / f"jpserver-{server.pid}.json", time.time() + PATIENCE
        while not (info.exists() and info.read_text().endswith("}")):
            assert server.poll() is None and time.time() < deadline
            time.sleep(0.2)
        address = json.loads(info.read_text())["url"]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium")
            )
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(1000 * PATIENCE)
            expect.set_options(timeout=1000 * PATIENCE)
            page.goto(f"{address}doc/tree/explore.ipynb?token={token}")
            page.get_by_text("(ipykernel) | Idle").wait_for()
            yield page
    finally:
        server.terminate()
        server.wait()


def run_cell(page, place):
    page.locator(".jp-CodeCell .cm-content").nth(place).click()
    page.keyboard.press("Control+Enter")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_subtypes_in_jupyterlab(tmp_path):
    from playwright.sync_api import expect

    start = (
        "import rare_omics as ro\n"
        "data = ro.simulate.cohort(n=40, k=2, effect=1.5).cohort\n"
        "fit = data.with_layer('<b>odd</b>', data.layers['rna'].iloc[:, :9])\n"
        "ro.explore.subtypes(fit)"
    )
    with jupyterlab(tmp_path, [start, ""]) as page:
        run_cell(page, 0)
        app = page.locator(".ro-explorer")
        verdict = app.locator(".ro-message").first
        expect(verdict).to_contain_text("The data support 2 subtypes")
        expect(app.locator("figure img")).to_have_count(3)
        expect(app.get_by_label("<b>odd</b>")).to_be_checked()
        # It fits below JupyterLab's menus, with its figures near their full size.
        assert app.bounding_box()["height"] <= 630
        scales = "all => all.map(each => each.width / each.naturalWidth * 130 / 96)"
        assert min(app.locator("figure img").evaluate_all(scales)) > 0.7

        app.get_by_role("tab", name="Table").click()
        app.get_by_label("Number of groups").select_option(label="3")
        expect(app).to_contain_text("These 3 groups were made on request")
        expect(app.locator(".ro-working")).to_have_count(0)
        expect(verdict).to_contain_text("The data support 2 subtypes")
        with page.expect_download() as download:
            app.get_by_text("Download .csv").click()
        saved = pd.read_csv(download.value.path(), index_col=0)
        assert saved["subtype"].nunique() == 3 and len(saved) == 40

        # The code gives the same table, and leaves the notebook's own `fit` alone.
        app.get_by_role("tab", name="Code").click()
        code = app.locator("pre").inner_text()
        page.locator(".jp-CodeCell .cm-content").nth(1).click()
        last = "print(rare_omics_view().subtype.tolist(), fit.summary)"
        page.keyboard.insert_text(f"{code}\n{last}")
        run_cell(page, 1)
        output = page.locator(".jp-CodeCell").nth(1).locator(".jp-OutputArea")
        expect(output).to_contain_text(f"{saved['subtype'].tolist()} 40 patients")
