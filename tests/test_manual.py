import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RELEASED_EXAMPLE = """
from pathlib import Path

from inkprism.analysis.inks import segment_inks
from inkprism.app.workflows.capture import capture_simulated
from inkprism.app.workflows.inks import examine_inks, export_inks
from inkprism.core.formats import open_cube

capture_simulated(Path("note.h5"), "blue-inks")
cube = open_cube("note.h5")  # lazy: nothing is read yet
red = cube.band(cube.nearest_band(700))  # float32 reflectance, NaN where clipped

result = segment_inks(cube)
print(result.outcome, len(result.inks))  # distinguished 2

export_inks(examine_inks(cube), Path("results"))
"""


def test_the_python_examples_print_what_they_say(tmp_path, writer_files, code_files):
    text = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    for name, path in zip(
        ("gallery.h5", "letter.tif", "printer.h5", "code.png", "photo.tif"),
        (*writer_files, *code_files),
        strict=True,
    ):
        shutil.copy(path, tmp_path / name)
    printed = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", code], cwd=tmp_path, encoding="utf-8"
    )
    assert printed.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


def test_the_python_example_of_release_0_1_0_runs(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", RELEASED_EXAMPLE], cwd=tmp_path, text=True)
    assert printed.split() == ["distinguished", "2"]
    assert (tmp_path / "results" / "overlay.png").exists()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
