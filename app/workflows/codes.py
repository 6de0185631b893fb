"""Generating, enrolling and checking printed codes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inkprism.analysis.codes.check import CodeCheck, check_code
from inkprism.analysis.codes.model import CodeModel, Print, learn_model
from inkprism.analysis.codes.register import SAMPLES_A_DOT, find_pattern
from inkprism.analysis.codes.search import grid_to_unit
from inkprism.analysis.codes.template import draw_template, generate_template, read_template
from inkprism.app.casework.code_findings import code_finding, model_rates
from inkprism.app.workflows.chart import Chart
from inkprism.app.workflows.export import legend_of, write_marked, write_page
from inkprism.app.workflows.figure import Plate, draw_figure
from inkprism.app.workflows.outputs import check_outputs, staged, write_json
from inkprism.app.workflows.provenance import Provenance, Recorder
from inkprism.app.workflows.views import Curve, Overlay, page_of
from inkprism.core.arrays import Floats, Mask
from inkprism.core.colour import ink_colour
from inkprism.core.cube import Cube, Kind
from inkprism.core.errors import InputError
from inkprism.core.formats import open_cube
from inkprism.core.formats.finding import find_documents
from inkprism.core.png import MM_PER_INCH, write_png
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

CODE_FILES = ("overlay.png", "figure.png", "result.json")
_MISREAD = "Dot that disagrees", ink_colour(6)


@dataclass(frozen=True, eq=False)
class CodeExamination:
    """The check of one picture. `overlay` marks the dots that disagree."""

    cube: Cube
    model: CodeModel
    check: CodeCheck
    overlay: Overlay | None
    provenance: Provenance

    @property
    def finding(self) -> str:
        return code_finding(self.check)

    @property
    def rates(self) -> str:
        is_default = self.provenance.parameters["method"] == "default"
        return (
            model_rates(self.model)
            if is_default
            else "Real dots are not independent: no error rate is known."
        )

    def chart(self) -> Chart | None:
        """Return the score among those of the enrolled pictures."""
        if self.check.score is None or self.provenance.parameters["method"] != "default":
            return None
        kinds = {
            "Genuine": self.model.genuine,
            "Copies": self.model.copies,
            "This print": np.array([self.check.score]),
        }
        percent = np.linspace(100 * min(scores.min(initial=1) for scores in kinds.values()) - 3, 100, 300)
        curves = []
        for label, (name, scores) in enumerate(kinds.items(), 1):
            if len(scores):
                width = max(40 * scores.std(), 0.15)
                crowd = np.exp(-0.5 * ((percent[:, None] - 100 * scores) / width) ** 2).sum(axis=1)
                curves.append(Curve(name, ink_colour(label), crowd / crowd.max()))
        return Chart(
            curves, f"Fidelity (%), threshold {100 * self.model.threshold:.1f}", percent.tolist(), "Frequency"
        )

    def to_record(self) -> dict[str, Any]:
        """Return the result ready for JSON."""
        pattern = self.check.pattern
        return {
            "file": str(self.cube.files[0]) if self.cube.files else self.cube.name,
            "outcome": self.check.outcome.value,
            "score": self.check.score,
            "finding": self.finding,
            "error_rates": self.rates,
            "corners": pattern and pattern.corners.tolist(),
            "pixels_per_dot": pattern and pattern.pixels_per_dot,
            "simulated": self.provenance.simulated,
            "provenance": self.provenance.to_record(),
        }


def generate_code(
    path: Path, key: str, dots: int, dot_px: int, dpi: int, serial: str = "", *, force: bool = False
) -> str:
    """Write a print-ready template as PNG, and return how to print it."""
    if path.suffix.lower() != ".png" or not (1 <= dot_px <= 24 and 72 <= dpi <= 9600):
        raise InputError(f"{path}: a template is a .png file, of 1–24 pixels a dot at 72–9600 dpi.")
    picture = draw_template(generate_template(key, (dots, dots), serial), dot_px)
    with staged(path.parent, [path.name], force=force) as scratch:
        write_png(scratch / path.name, picture, MM_PER_INCH / dpi)
    dot_mm = dot_px * MM_PER_INCH / dpi
    return f"Print {path} at {dpi} dpi, unscaled: {dots * dot_mm:.2f} mm across, in {dot_mm:.4f} mm dots."


def enrol_codes(
    path: Path,
    templates: Path,
    originals: Path,
    copies: Path | None = None,
    *,
    force: bool = False,
    progress: Progress = SILENT,
) -> tuple[CodeModel, list[str]]:
    """Pair ``<code>.png`` with pictures ``<code>_<n>``, and save the model. Also say what was left out."""
    from inkprism.analysis.codes.storage import save_model

    if missing := [folder for folder in (templates, originals, copies) if folder and not folder.is_dir()]:
        raise InputError(f"{missing[0]} is not a folder.")
    by_code = {file.stem.casefold(): file for file in find_documents([templates])}
    pictures = [
        (kind, file)
        for kind, folder in enumerate((originals, copies))
        if folder
        for file in find_documents([folder])
    ]
    check_outputs([path], [*by_code.values(), *(file for _, file in pictures)], force=force)
    prints: tuple[list[Print], list[Print]] = [], []
    left_out, simulated = [], False
    for done, (kind, file) in enumerate(pictures):
        progress.report(0.5 * done / len(pictures), f"Registering {done + 1} of {len(pictures)}")
        code = (
            file.stem.casefold()
            if file.stem.casefold() in by_code
            else file.stem.rpartition("_")[0].casefold()
        )
        try:
            if code not in by_code:
                raise InputError(f"{file} has no template in {templates}.")
            cube = open_cube(file)
            pattern = find_pattern(grey_of(cube), open_template(by_code[code]))
            if pattern is None or pattern.is_cut_off:
                raise InputError(f"{file} does not show the whole pattern of {by_code[code].name}.")
        except InputError as error:
            left_out.append(str(error))
        else:
            prints[kind].append((code, pattern))
            simulated |= cube.simulated
    try:
        model = replace(learn_model(*prints, progress.part(0.5, 1)), simulated=simulated)
    except InputError as error:
        raise InputError(" ".join([f"{originals}: {error}", *left_out[:1]])) from None
    with staged(path.parent, [path.name], force=force) as scratch:
        save_model(scratch / path.name, model)
    return model, left_out


def examine_code(
    model_path: Path,
    template_path: Path,
    cube: Cube,
    method: str = "default",
    region: Region | None = None,
    progress: Progress = SILENT,
) -> CodeExamination:
    """Check the print in a picture or a cube, or in a region of it."""
    from inkprism.analysis.codes.storage import load_model

    model, template = load_model(model_path), open_template(template_path)
    with Recorder(
        "codes check", [cube], progress, {"model": model_path, "template": template_path}
    ) as recorder:
        window = region.window(cube.page_shape, 20) if region else np.s_[:, :]
        check = check_code(model, template, grey_of(cube)[window], method, progress)
        provenance = recorder.finish({"method": method}, [region])
    overlay = None
    if check.pattern and check.misread is not None:
        page = np.zeros(cube.page_shape, np.uint8)
        to_picture, size = check.pattern.placement @ grid_to_unit(template.shape), page[window].shape[::-1]
        page[window] = cv2.warpPerspective(
            check.misread.view(np.uint8), to_picture, size, flags=cv2.INTER_NEAREST
        )
        overlay = Overlay.of_mask(page > 0, *_MISREAD)
    return CodeExamination(
        cube, model, check, overlay, replace(provenance, simulated=cube.simulated or model.simulated)
    )


def export_code(
    result: CodeExamination, folder: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Write `CODE_FILES` in a folder: all of them, or none."""
    cube, check, chart = result.cube, result.check, result.chart()
    with staged(folder, CODE_FILES, cube.files, force=force) as scratch:
        page = page_of(cube, progress)
        write_page(scratch / "overlay.png", page, cube, result.overlay)
        plates = [Plate("As captured", page, cube.pixel_size_mm)]
        legend = legend_of(chart.curves) if chart else []
        if check.pattern and check.misread is not None:
            marks = Overlay.of_mask(np.kron(check.misread, np.ones((SAMPLES_A_DOT,) * 2)) > 0, *_MISREAD)
            plates.append(
                Plate("Squared up", marks.paint(cv2.convertScaleAbs(check.pattern.grey, alpha=255), 0.8))
            )
            legend += marks.legend
        simulated = result.provenance.simulated
        figure = draw_figure(cube.name, result.finding, plates, legend, chart, simulated=simulated)
        write_marked(scratch / "figure.png", figure, simulated)
        write_json(scratch / "result.json", result.to_record())


def open_template(path: Path) -> Mask:
    """Read a digital template."""
    return read_template(grey_of(open_cube(path)), str(path))


def grey_of(cube: Cube) -> Floats:
    """Return the mean of some bands, from 0 to 1; clipped pixels are white."""
    bands = range(0, cube.bands, 1 + cube.bands // 9)
    grey = np.asarray(np.mean([cube.band(band) for band in bands], axis=0), np.float32)
    if cube.kind is not Kind.PICTURE:
        grey /= max(float(np.percentile(np.nan_to_num(grey[::3, ::3]), 99.5)), 1e-6)
    return np.nan_to_num(grey, nan=1).clip(0, 1)
