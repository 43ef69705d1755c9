"""The example notebook, and the package's types."""

import nbclient
import nbformat
from jupyter_client import AsyncKernelManager
from mypy import api

from tests.support.library import BUILD
from tests.support.programs import ROOT


def test_the_notebook_runs_and_plots(tmp_path):
    notebook = nbformat.read(ROOT / "examples/latency.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    kernel = AsyncKernelManager(transport="ipc", ip=str(tmp_path / "kernel"))
    client = nbclient.NotebookClient(notebook, km=kernel, startup_timeout=300)
    client.execute(cwd=ROOT / "examples", cleanup_kc=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert sum("image/png" in data for data in shown) == 2
    assert any("<td>audio</td><td>31</td>" in data.get("text/html", "") for data in shown)
    assert any("audio (141) waited 77.3 ms" in output.get("text", "") for output in outputs)


def test_the_types_agree_with_those_of_pandas_and_dask(monkeypatch):
    monkeypatch.chdir(ROOT)
    report, errors, status = api.run(["--cache-dir", str(BUILD / "mypy-package-cache"), "python"])
    assert status == 0, report + errors
