"""A new examination or device needs its own code and one registration, as docs/architecture.md says."""

import csv
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

from inkprism import load_result
from inkprism.app.engine.catalogue import Listing
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.request import Option, Request
from inkprism.app.engine.result import Display, Result
from inkprism.app.figures.overlays import Overlay
from inkprism.app.workflows import CATALOGUE
from inkprism.core.arrays import Mask
from inkprism.core.cube import Cube
from inkprism.core.regions import Region
from inkprism.drivers.connect import FILTERS
from inkprism.drivers.simulated import simulated_rig


@dataclass(frozen=True, kw_only=True)
class DarkRequest(Request):
    document: Annotated[Cube, Option("the page")]
    region: Annotated[Region | None, Option("look only here", nothing="Whole page")] = None
    below: Annotated[float, Option("the lightest value that counts", limits=(0, 1))] = 0.5


@dataclass(frozen=True, eq=False)
class DarkResult(Result[DarkRequest]):
    dark: Mask

    @property
    def outcome(self):
        return "dark" if self.dark.any() else "blank"

    def describe(self):
        return f"{self.dark.sum()} pixels are dark."

    def display(self, cube):
        return Display(Overlay.of_mask(self.dark, "Dark", (255, 0, 0)))


def find_dark(request, progress):
    cube, region = request.document, request.region
    return DarkResult(
        request, (cube.band(0) < request.below) & (region.mask(cube.page_shape) if region else True)
    )


DARK = Examination(
    name="dark pixels",
    title="Count of dark pixels",
    request_type=DarkRequest,
    result_type=DarkResult,
    examine=find_dark,
    limits="It counts stains too.",
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(CATALOGUE, DARK.name, Listing("count the dark pixels", f"{__name__}:DARK"))


@pytest.fixture
def page(tmp_path):
    """Five pixels at 0.2, and five more at 0.4."""
    values = np.ones((4, 60, 80))
    values[:, 10, 10:15], values[:, 40, 10:15] = 0.2, 0.4
    (tmp_path / "pages").mkdir()
    np.save(tmp_path / "pages/page.npy", values)
    return tmp_path / "pages/page.npy"


def test_on_the_command_line(inkprism, page, tmp_path, capsys):
    assert inkprism("dark", "pixels", page, "--below", "0.3").out == "5 pixels are dark.\n"
    assert "must be from 0 to 1" in inkprism("dark", "pixels", page, "--below", "7").err
    inkprism("dark", "pixels", page, "--region", "0,30,80,30", "--out", tmp_path / "out")
    assert np.argwhere(load_result(tmp_path / "out").dark)[0].tolist() == [40, 10]
    with pytest.raises(SystemExit):
        inkprism("--help")
    assert "count the dark pixels" in capsys.readouterr().out


def test_in_a_batch(inkprism, page, tmp_path):
    (table := tmp_path / "table.csv").write_text("document,below\npages/page.npy,0.1\n")
    inkprism("batch", "dark", "pixels", page.parent, table, "--out", tmp_path / "out", "--jobs", 1)
    with (tmp_path / "out/summary.csv").open(encoding="utf-8-sig") as file:
        assert [row["finding"] for row in csv.DictReader(file)] == [
            "10 pixels are dark.",
            "0 pixels are dark.",
        ]


def test_in_a_case_its_replay_and_its_report(inkprism, page, case_folder, report_text, monkeypatch):
    inkprism("dark", "pixels", page, "--below", "0.3", "--case", case_folder)
    assert inkprism("case", "replay", case_folder).out == "R1 (dark pixels) reproduced.\n"
    text = report_text(case_folder)
    assert all(words in text for words in (DARK.title, "5 pixels are dark.", DARK.limits, "below, 0.3"))
    monkeypatch.setattr(Cube, "band", lambda cube, index: np.zeros(cube.page_shape))
    assert "of dark changed" in inkprism("case", "replay", case_folder).out


def test_in_the_window(user, page, case_folder):
    user.open_case(case_folder)
    user.open(page)
    other = user.task("Other")
    user.qtbot.keyClicks(other.pages[DARK.name].form.fields["below"], "0.3")
    user.click(other.pages[DARK.name].run_button)
    assert other.finding.text() == "5 pixels are dark."

    user.open_case(case_folder)
    assert other.finding.text() == ""
    user.call_up(0)
    assert (other.isVisible(), other.finding.text()) == (True, "5 pixels are dark.")
    assert user.window.workspace.current.overlay.labels.sum() == 5
    assert user.task("Batch").examination.findText(DARK.title) >= 0


def test_a_new_filter_is_reached_by_its_name(inkprism, monkeypatch):
    def acme(address, clock):
        return simulated_rig().filter

    monkeypatch.setitem(FILTERS, "acme", acme)
    assert inkprism("tune", "acme:usb0", "550", "--json").json["wavelength_nm"] == 550
