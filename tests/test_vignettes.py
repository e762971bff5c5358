"""The vignettes run, and print what they are stored with."""

from pathlib import Path

import nbclient
import nbformat
import pytest

VIGNETTES = sorted(Path(__file__).parents[1].glob("vignettes/*.ipynb"))


def shown(notebook):
    """Each cell's text, and a mark for each figure. Progress bars and warnings go to stderr."""
    return [
        [
            "figure" if "image/png" in data else data.get("text/plain", output.get("text"))
            for output in cell.outputs
            for data in [output.get("data", {})]
            if output.get("name") != "stderr"
        ]
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@pytest.mark.parametrize("path", VIGNETTES, ids=lambda path: path.stem)
def test_a_vignette_runs_and_its_output_is_current(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    stored, fresh = (nbformat.read(path, as_version=4) for _ in range(2))
    resources = {"metadata": {"path": tmp_path}}
    nbclient.NotebookClient(
        fresh, timeout=300, resources=resources, coalesce_streams=True
    ).execute()
    assert shown(fresh) == shown(stored)
