"""What an examination finds. A result is data: its sentences, pictures and tables are made from it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, get_type_hints

from inkprism.app.engine.arguments import PathLikeText, RequestT, read_values
from inkprism.app.engine.codec import write_data
from inkprism.app.engine.outputs import check_outputs, staged, write_csv, write_json
from inkprism.app.engine.provenance import Provenance
from inkprism.app.engine.request import Role
from inkprism.app.figures.chart import Chart
from inkprism.app.figures.overlays import Curve, LegendEntry, Overlay
from inkprism.app.figures.pictures import write_marked
from inkprism.app.figures.views import PictureView, Plate, View, natural_view, page_of
from inkprism.core.arrays import Array, Bytes
from inkprism.core.cube import Cube
from inkprism.core.display import Levels
from inkprism.core.errors import InputError
from inkprism.core.files import copy_verified
from inkprism.core.progress import SILENT, Progress

FORMAT = "inkprism-result"
FORMAT_VERSION = 1
RECORD, FIGURE, DATA = "result.json", "figure.png", "data.npz"
DATA_OWNER = "provenance.id"
CROP_MARGIN_PX = 12
NOT_STORED = {"stored": False}
"""The metadata of a result's field that is no part of its data."""

Table = Sequence[Sequence[object]]


@dataclass(frozen=True)
class Display:
    """How a result is shown on one of its documents. Without a `view`, the examiner's own stays."""

    overlay: Overlay | None = None
    curves: Sequence[Curve] = ()
    pictures: Sequence[PictureView] = ()
    view: View | None = None
    levels: Levels | None = None


@dataclass(frozen=True, eq=False)
class Result(Generic[RequestT]):
    """The base of every result.

    A subclass adds its data as fields, made of numbers, text, arrays, enumerations and dataclasses, and
    gives `outcome` and `describe`. Everything else has a default.

    Attributes
    ----------
    request
        What was asked. In a result that was loaded without its inputs, the documents have no pixels.
    filed_finding
        In a loaded result, the finding in the words that it was stored with.
    """

    FILES: ClassVar[tuple[str, ...]] = ()
    """What `write_pictures` and `tables` can add to an export."""
    COLUMNS: ClassVar[tuple[str, ...]] = ()
    """Those of `keys` that a batch's summary has."""
    SHOWS_PAGE: ClassVar[bool] = True
    """Whether an export shows the first document in its natural colours, which can then be drawn early."""
    TELLS_OF_OTHERS: ClassVar[bool] = False
    """Whether `without_others` has anything to take out."""

    request: RequestT
    provenance: Provenance = field(default=Provenance(""), kw_only=True, repr=False, metadata=NOT_STORED)
    filed_finding: str = field(default="", kw_only=True, repr=False, metadata=NOT_STORED)

    # What it says

    @property
    def outcome(self) -> str:
        """One word for scripts, such as "distinguished" or "inconclusive"."""
        raise NotImplementedError

    @property
    def finding(self) -> str:
        """What was observed, in a sentence or two."""
        return self.filed_finding or self.describe()

    def describe(self) -> str:
        """Return the finding, in today's words."""
        raise NotImplementedError

    @property
    def remarks(self) -> list[str]:
        """The evidence behind the finding, a line at a time."""
        return []

    @property
    def error_rates(self) -> str:
        """The error rates that are particular to this result, such as its gallery's."""
        return ""

    @property
    def advice(self) -> str:
        """What a user of the command line might do next."""
        return ""

    @property
    def uses_simulated_references(self) -> bool:
        """Whether its gallery or model comes from the simulator."""
        return False

    @property
    def scope(self) -> str:
        """Which part of which document was examined, and against what."""
        request, parts = self.request, []
        for cube in dict.fromkeys(request.documents):
            regions = " and ".join(f"“{region.name}”" for region in request.regions_on(cube))
            parts.append(f"{regions} of {cube.name}" if regions else cube.name)
        files = "".join(f" {name.capitalize()}: {file.name}." for name, file in self.provenance.files.items())
        return f"Examined: {'; '.join(parts)}.{files}"

    def keys(self) -> dict[str, Any]:
        """Return what scripts may want besides the outcome and the finding, ready for JSON."""
        return {}

    def to_record(self) -> dict[str, Any]:
        """Return the result as ``--json`` prints it."""
        first = self.provenance.inputs[0]
        return {
            "file": first.files[0].name
            if first.files and "whole_folder" not in first.read_options
            else first.name,
            "outcome": self.outcome,
            "finding": self.finding,
            **self.keys(),
            "error_rates": self.error_rates,
            "simulated": self.provenance.simulated,
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "provenance": provenance_record(self.provenance, self.request),
        }

    # What it shows

    def prepare(self, progress: Progress) -> None:
        """Derive and keep whatever `display` would be slow to. The window calls it in the background."""

    def display(self, cube: Cube) -> Display | None:
        """Return how to show the result on one of its documents; or None, to leave the page as it is."""
        return None

    def _overlay_on(self, cube: Cube) -> Overlay | None:
        return display.overlay if (display := self.display(cube)) else None

    def chart(self) -> Chart | None:
        """Return the plot that goes with the finding."""
        return None

    @property
    def caption(self) -> str:
        """The text under the figure's title."""
        return self.finding

    def plates(self, progress: Progress) -> list[Plate]:
        """Return the pictures of the figure: by default each document, as it is and with its overlay."""
        plates = []
        for cube in dict.fromkeys(self.request.documents):
            page, overlay = page_of(cube, progress), self._overlay_on(cube)
            plates.append(Plate(natural_view(cube).caption(cube), page, cube.pixel_size_mm))
            if overlay:
                caption = overlay.legend[0].name if len(overlay.legend) == 1 else "Labels"
                plates.append(Plate(caption, overlay.paint(page), cube.pixel_size_mm))
        return plates

    def figure(self, progress: Progress = SILENT) -> Bytes:
        """Return the figure for a report, as RGB."""
        from inkprism.app.figures.figure import draw_figure

        documents, chart = dict.fromkeys(self.request.documents), self.chart()
        legend: list[LegendEntry] = []
        for cube in documents:
            legend += overlay.legend if (overlay := self._overlay_on(cube)) else ()
        legend = list(dict.fromkeys([*legend, *(chart.legend if chart else ())]))
        title, plates = " and ".join(cube.name for cube in documents), self.plates(progress)
        return draw_figure(title, self.caption, plates, legend, chart, simulated=self.provenance.simulated)

    # How it is stored

    @property
    def file_names(self) -> list[str]:
        """What `export` writes."""
        return self.possible_files()

    @classmethod
    def possible_files(cls) -> list[str]:
        """Return all that any result of this type can write."""
        return [RECORD, FIGURE, DATA, *cls.FILES]

    def tables(self) -> dict[str, Table]:
        """Return the CSV files of an export, by name."""
        return {}

    def write_pictures(self, folder: Path, progress: Progress) -> None:
        """Write those of `file_names` that are particular to the examination, and are not `tables`."""

    def arrays_in_pictures(self) -> Mapping[str, Array]:
        """Return the arrays of its data that `write_pictures` writes as TIFF, by file name."""
        return {}

    def without_others(self) -> Self:
        """Return the result as it is stored: without people whom its finding does not concern."""
        return self

    def keep_file(self, parameter: str, target: Path) -> None:
        """Write what a case keeps of one of the request's files: by default, a copy."""
        copy_verified(getattr(self.request, parameter), target, self.provenance.files[parameter].sha256)

    def export(self, folder: PathLikeText, *, force: bool = False, progress: Progress = SILENT) -> list[Path]:
        """Write the result whole in a folder, with its pictures and tables: all of it, or nothing.

        Parameters
        ----------
        folder
            It is made if need be. `inkprism.load_result` reads it back.
        force
            Replace an earlier export. Inputs and captures are never replaced.
        progress
            Reports, and cancels.

        Returns
        -------
        list of Path
            The files written.
        """
        folder, names, inputs = Path(folder), self.file_names, self.request.input_files
        outdated = [folder / name for name in self.FILES if name not in names]
        check_outputs(outdated, inputs, force=force)
        with staged(folder, names, inputs, force=force) as scratch:
            self.write(scratch, progress)
        for path in outdated:  # they would pass for part of this result
            path.unlink(missing_ok=True)
        return [folder / name for name in names]

    def write(self, folder: Path, progress: Progress, *, whole: bool = True) -> None:
        """Write `file_names` in an empty folder; or, if not `whole`, only the record and the figure."""
        stored = self.without_others()
        for cube in self.request.documents:
            cube.check_unchanged()
        progress.report(0, "Writing the result")
        with ThreadPoolExecutor(2) as pool:
            others = []
            if whole:
                others = [
                    pool.submit(
                        write_data, folder / DATA, stored._data(), stored.arrays_in_pictures(), progress
                    ),
                    pool.submit(stored.write_pictures, folder, progress.quietly()),
                ]
            write_marked(folder / FIGURE, stored.figure(progress), self.provenance.simulated)
            for name, table in stored.tables().items() if whole else ():
                write_csv(folder / name, table)
            write_json(folder / RECORD, stored.to_record())
            for other in others:
                other.result()
        progress.check()

    @property
    def provenance_text(self) -> str:
        """The provenance, for a picture's text field."""
        return json.dumps(provenance_record(self.provenance, self.request))

    @classmethod
    def data_types(cls) -> dict[str, Any]:
        """Return the type of each field that holds data."""
        hints = get_type_hints(cls)
        return {one.name: hints[one.name] for one in fields(cls)[1:] if one.metadata.get("stored", True)}

    def measurements(self) -> dict[str, Any]:
        """Return what replay compares, by name. None stands for what an earlier release did not store."""
        return {name.replace("_", " "): getattr(self, name) for name in self.data_types()}

    def _data(self) -> dict[str, Any]:
        excerpts = {
            f"request.{p.name}": getattr(self.request, p.name) for p in self.request.parameters(Role.EXCERPT)
        }
        return (
            {name: getattr(self, name) for name in self.data_types()}
            | excerpts
            | {DATA_OWNER: self.provenance.id}
        )

    # How it is changed

    @property
    def is_adjustable(self) -> bool:
        """Not if an earlier release stored it, since it then stays as it was filed."""
        return self.provenance.upgraded_from is None

    def adjusted(self, **settings: Any) -> Self:
        """Return the same data under other adjustable settings, such as ``strength=0.8``.

        Raises
        ------
        InputError
            If a setting needs a new examination, or its value cannot be used.
        """
        adjustable = [p.name for p in self.request.parameters(Role.SETTING) if p.option.adjustable]
        if not self.is_adjustable or set(settings) - set(adjustable):
            raise InputError("This result cannot be adjusted in that way. Examine the document again.")
        values = dict.fromkeys(settings) | read_values(type(self.request), settings)
        return replace(self, request=replace(self.request, **values), filed_finding="")


def provenance_record(provenance: Provenance, request: Any) -> dict[str, Any]:
    """Return a provenance for JSON. Its settings and regions come from the request, their one home."""
    settings = {one.name: getattr(request, one.name) for one in request.parameters(Role.SETTING)}
    regions: Iterable[dict[str, Any]] = (
        region.to_record()
        | {"parameter": parameter.name, "input": request.documents.index(request.document_under(parameter))}
        for parameter, region in request.items(Role.REGION)
    )
    return provenance.to_record(settings, list(regions))
