"""The notebooks, run by a real kernel."""

import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.gemini_standin import Reply
from tests.support.obedient import Obedient, owed
from tests.support.processes import ROOT


def executed(name, folder):
    notebook = nbformat.read(ROOT / "notebooks" / name, 4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": str(folder)}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return "\n".join(output.get("text") or output.data.get("text/html", "") for output in outputs)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("tour.ipynb", "It came broken, and was refunded."),
        ("tour.ja.ipynb", "割れて届いたため返金した。"),
    ],
)
def test_it_runs_with_no_key(name, note, tmp_path):
    shown = executed(name, tmp_path)
    assert "<title>player<" in shown and ", 28 turns" in shown and "not a language model" in shown
    assert "<iframe" in shown and note in shown.rpartition("<b>kim</b>")[2]


def clerk(request):
    said = str(request.body["contents"])
    if "came broken" not in said or "is refunded" in said or owed(request) == []:
        return Obedient()(request)
    return Reply(calls=[("refund" if "two candles" in said else "lookup_order", {"order_id": 7})])


@pytest.mark.slow
def test_it_runs_with_a_key_through_the_stand_in(gemini, tmp_path):
    gemini.policy = clerk
    shown = executed("tour.ipynb", tmp_path)
    assert "Gemini plays." in shown and "Order 7 is refunded." in shown
    assert "rule-based and not a language model.</div>" not in shown


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_the_package_itself_outside_the_checkout(source, tmp_path):
    def run(*command, **options):
        subprocess.run([*map(str, command)], check=True, cwd=tmp_path, **options)

    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT)
        (package,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "env")
    cells = nbformat.read(ROOT / "notebooks/tour.ipynb", 4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    check = "assert '<title>player<' in other._repr_html_() and other.result.status == 'done'"
    env = os.environ | {"MBW_PACKAGE": str(package), "PYTHONPATH": ""}
    run("env/bin/python", "-c", "\n".join([*code, check]), env=env)
    shutil.rmtree(tmp_path / "env")
