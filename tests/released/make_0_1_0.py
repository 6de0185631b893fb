"""How ``0.1.0.tar.xz`` was made. It runs only on release 0.1.0, in an empty folder; all data is simulated."""

import os
import shutil
import tarfile
from pathlib import Path

import numpy as np

from inkprism.app.casework.case import Case
from inkprism.app.cli.main import main
from inkprism.app.workflows import bands, bookmarks, cases, examples, export, views
from inkprism.core.formats import open_cube
from inkprism.core.regions import Region, Shape, Tool, parse_region
from inkprism.drivers.simulated.two_sided import scan_both_sides
from inkprism.drivers.simulated.writers import written_page


def run(line):
    assert main(line.split()) == 0, line


os.environ["LOGNAME"] = "examiner"
run("calibrate profile.h5 --simulate --size 192x124 --bands 440:720:70")
for name, scene in (("capture", "cheque"), ("card", "control-card")):
    run(f"capture {name}.h5 --profile profile.h5 --scene {scene}")
run("capture thin.h5 --profile profile.h5 --scene thin-cheque --bands 440,580,720")
run("capture thin-back.h5 --profile profile.h5 --scene thin-cheque-back --bands 440,580,720")
shapes = (
    Shape(Tool.RECTANGLE, ((7, 7), (100, 38))),
    Shape(Tool.POLYGON, ((100, 7), (185, 7), (185, 38), (100, 38))),
    Shape(Tool.BRUSH, ((14, 20), (40, 22)), 3),
)
region, other_ink = Region(shapes, "First line", (124, 192)), "7,69,160,32"
export.save_region(region, Path("region.json"))

for writer, name in enumerate(("Abara", "Brandt", "Castillo")):
    examples.save_scan(Path("known", name, "letter.tif"), written_page(writer, lines=5))
examples.save_scan(Path("letter.tif"), written_page(2, 9, lines=4))
examples.save_scan(Path("stranger.tif"), written_page(11, lines=4))
run("writers enrol gallery.h5 known")
for name, made in zip(
    ("model.h5", "template.png", "print.tif"), examples.code_example(Path("codes")), strict=True
):
    shutil.copy(made, name)
examples.save_scan(Path("label.tif"), np.pad(open_cube("print.tif").stored()[0], ((90, 0), (120, 0)), "edge"))
scans = scan_both_sides(*(written_page(writer, lines=4)[:300, :400] for writer in (1, 2)))[0]
for name, scan in zip(("front.tif", "back.tif"), scans, strict=True):
    examples.save_scan(Path(name), scan)

run("case new case --title Released --examiner A.Examiner --question Altered?")
run("case add case capture.h5 --sheet 1 --side front --condition Folded")
run("case add case card.h5")
run("case pages case")
run("capture --case case --profile profile.h5 --scene single-ink --bands 580")
rows, columns = open_cube("label.tif").page_shape
for line in (
    "inks capture.h5 --set-aside 2",
    f"inks card.h5 --mark region.json --mark {other_ink}",
    f"inks compare card.h5 region.json card.h5 {other_ink}",
    "mask capture.h5",
    "map card.h5 mnf --writing-only",
    "separate front.tif back.tif --strength 0.8",
    "separate thin.h5 thin-back.h5",
    "writers identify gallery.h5 letter.tif",
    "writers identify gallery.h5 stranger.tif",
    "writers identify gallery.h5 capture.h5 --ink 1 --region 20,28,140,34",
    "writers compare gallery.h5 letter.tif stranger.tif",
    f"codes check model.h5 template.png label.tif --region 120,90,{columns - 120},{rows - 90}",
):
    run(f"{line} --case case")
case, card = Case.open(Path("case")), open_cube("card.h5")
cases.keep_result(case, bookmarks.bookmark(card, views.BandView(2), (0.1, 0.9)))
cases.keep_result(case, bands.choose_bands(card, [region, parse_region(other_ink)]))
cases.keep_regions(case, card, [region])
run("case note case [9]750.00 --transcription --exhibit E1")
run("case set case --opinion Unclear")
run("case report case report.pdf")
run("inks card.h5 --out export")

with tarfile.open("0.1.0.tar.xz", "w:xz", preset=9) as archive:
    for name in ("capture.h5", "profile.h5", "region.json", "gallery.h5", "letter.tif", "model.h5"):
        archive.add(name)
    for name in ("template.png", "print.tif", "case", "export"):
        archive.add(name)
