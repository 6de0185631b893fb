"""Speed of writers, show-through, codes and cases."""

from dataclasses import replace

import cv2
import numpy as np
from timing import SCRATCH, captured, time_call, time_command

from inkprism import check_code, examine_inks, identify_writer, load_result
from inkprism.analysis.showthrough.separate import separate
from inkprism.analysis.writers.gallery import Gallery
from inkprism.analysis.writers.storage import save_gallery
from inkprism.app.casework.case import Case
from inkprism.app.engine.filing import keep_result
from inkprism.app.workflows.examples.scans import code_example, save_scan
from inkprism.app.workflows.rig.choosing import DOCUMENT_SCENES
from inkprism.app.workflows.writers.galleries import open_gallery
from inkprism.core.formats import open_cube
from inkprism.core.png import write_png
from inkprism.core.progress import SILENT
from inkprism.drivers.simulated.two_sided import scan_both_sides
from inkprism.drivers.simulated.writers import written_page


def writers(size, options):
    """The large gallery repeats the usual one's vectors with noise, to reach 10,000 samples."""
    path, query = SCRATCH / "gallery.h5", SCRATCH / "query.tif"
    if not path.exists():
        for writer, page in np.ndindex(30, 2):
            scan = cv2.resize(written_page(writer, page, lines=10), None, fx=1.5, fy=1.5)
            save_scan(SCRATCH / "known" / str(writer) / f"{page}.tif", scan)
        save_scan(query, written_page(3, 7))
        time_command("writers enrol, 60 pages", "writers", "enrol", path, SCRATCH / "known", runs=1)
    if size == "large":
        small, which = open_gallery(path), np.arange(10_000) % 60
        samples = [replace(small.samples[index], writer=str(n // 2)) for n, index in enumerate(which)]
        vectors = small.model.vectors[which] // 2
        vectors += np.random.default_rng(0).integers(-9, 10, vectors.shape, np.int8)
        path = SCRATCH / "large gallery.h5"
        save_gallery(path, Gallery.of(samples, small.model.encoder, len(samples), vectors, SILENT))
    time_command("writers identify", "writers", "identify", path, query)
    time_call("identify_writer, gallery open", lambda: identify_writer(path, query))


def showthrough(size, options):
    """The large pair is A4 at 300 dpi, and the usual one a tenth of that."""
    shape = (2480, 3508) if size == "large" else (784, 1109)
    pages = [cv2.resize(written_page(writer, lines=22), shape) for writer in (1, 2)]
    paths = SCRATCH / "front.png", SCRATCH / "back.png"
    for path, scan in zip(paths, scan_both_sides(*pages)[0], strict=True):
        write_png(path, (scan[..., None] * [1, 0.97, 0.9]).astype(np.uint8))
    time_command("separate, in colour", "separate", *paths, "--out", SCRATCH / "separated", "--force")
    time_call("separate", lambda: separate(*map(open_cube, paths)))


def codes(size, options):
    """The large picture has ten times the pixels around the same print."""
    model, template, path = code_example(SCRATCH / f"codes {size}")
    if size == "large":
        path = save_scan(SCRATCH / "label.tif", np.pad(open_cube(path).stored()[0], 400, "edge"))
    time_command("codes check", "codes", "check", model, template, path)
    time_call("check_code", lambda: check_code(model, template, open_cube(path)))


def cases(size, options):
    """Ten captures with their inks if usual, and one if large."""
    folder, count = SCRATCH / f"case {size}", 10 if size == "usual" else 1
    case = Case.create(folder, {"title": "Benchmark", "examiner": "Nobody"})
    for scene in DOCUMENT_SCENES[:count]:
        keep_result(case, examine_inks(open_cube(captured(scene, size))))
    time_command("case report", "case", "report", folder, SCRATCH / "report.pdf", "--force")
    time_command("case verify", "case", "verify", folder)
    time_command("case replay", "case", "replay", folder, runs=1)
    time_call("load a filed result", lambda: load_result(folder / "results/R1"))
