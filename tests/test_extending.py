"""A new analysis or device needs its own code and one registration, as docs/architecture.md says."""

from dataclasses import dataclass

import pypdfium2

from inkprism.app.casework.case import Case
from inkprism.app.casework.methods import Method
from inkprism.app.workflows.cases import keep_result
from inkprism.app.workflows.operations import OPERATIONS, Operation
from inkprism.app.workflows.outputs import write_json
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.core.formats import open_cube
from inkprism.drivers.connect import FILTERS
from inkprism.drivers.simulated import simulated_rig


@dataclass
class BandCount:
    bands: int
    provenance: Provenance

    def to_record(self):
        about = {"simulated": self.provenance.simulated, "provenance": self.provenance.to_record()}
        return {"finding": f"It has {self.bands} bands.", **about}


def count_bands(cube):
    with Recorder("count", [cube]) as recorder:
        return BandCount(cube.bands, recorder.finish({}))


def export_count(count, folder, **_):
    write_json(folder / "result.json", count.to_record())


def test_a_new_analysis_is_filed_replayed_and_reported(inkprism, captured, tmp_path, monkeypatch):
    method = Method("Band count", "It counts clipped bands too.")
    monkeypatch.setitem(
        OPERATIONS, "count", Operation(method, export_count, lambda was: count_bands(*was.cubes))
    )
    case = Case.create(tmp_path / "case", {"title": "T", "examiner": "E"})
    keep_result(case, count_bands(open_cube(captured("cheque"))))
    assert inkprism("case", "replay", case.folder).out == "R1 (count) reproduced.\n"
    assert inkprism("case", "report", case.folder, tmp_path / "report.pdf").status == 0
    with pypdfium2.PdfDocument(tmp_path / "report.pdf") as report:
        text = "".join(page.get_textpage().get_text_range() for page in report)
    assert "It has 33 bands." in text
    assert method.limits in text


def test_a_new_filter_is_reached_by_its_name(inkprism, monkeypatch):
    def acme(address, clock):
        return simulated_rig().filter

    monkeypatch.setitem(FILTERS, "acme", acme)
    assert inkprism("tune", "acme:usb0", "550", "--json").json["wavelength_nm"] == 550
