"""What a case's report says, and previewing and issuing it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from inkprism.app.casework.case import Case, label_of, title_of
from inkprism.app.casework.report import UNSTATED, Contents, Item, Section, write_report
from inkprism.app.casework.trail import Entry
from inkprism.app.casework.verify import verify_case
from inkprism.app.engine.catalogue import Catalogue
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.exhibits import DESCRIPTION, descriptions, facts_of_exhibit, name_of
from inkprism.app.engine.filed import Filed, filed_results, load_filed, report_order
from inkprism.app.engine.outputs import check_outside_cases, staged
from inkprism.app.engine.request import Role
from inkprism.app.engine.result import FIGURE
from inkprism.app.figures.pictures import write_marked
from inkprism.core.cube import Cube, Kind, processing_in
from inkprism.core.errors import InkprismError
from inkprism.core.files import sha256_of
from inkprism.core.progress import SILENT, Progress
from inkprism.core.regions import Region

_PAGES_ABREAST = 3


def issue_report(
    case: Case, catalogue: Catalogue, path: Path, *, force: bool = False, progress: Progress = SILENT
) -> None:
    """Verify the case, write its report, and record that."""
    check_outside_cases(path)
    if problems := verify_case(case.folder, progress=progress.part(0, 0.3)).problems:
        raise InkprismError(f"The case does not verify, so no report is issued. {problems[0]}")
    with staged(path.parent, [path.name], force=force) as scratch:
        _write(case, catalogue, scratch / path.name, progress.part(0.3, 1))
        case.record("report", {"outputs": {path.name: sha256_of(scratch / path.name)}})


def preview_report(case: Case, catalogue: Catalogue, path: Path, progress: Progress = SILENT) -> Cube:
    """Write a draft that is not recorded, and return a picture of its pages, three abreast."""
    import pypdfium2

    from inkprism.core.formats.pdf import PDFIUM_LOCK

    _write(case, catalogue, path, progress.part(0, 0.7))
    pages = []
    with PDFIUM_LOCK, closing(pypdfium2.PdfDocument(path)) as draft:
        for done, page in enumerate(draft):
            progress.report(0.7 + 0.3 * done / len(draft), "Drawing the pages")
            pages.append(np.pad(page.render(1.5).to_pil().convert("RGB"), ((8, 8), (8, 8), (0, 0))))
    pages += [np.zeros_like(pages[0])] * (-len(pages) % _PAGES_ABREAST)
    sheet = np.vstack(
        [np.hstack(pages[n : n + _PAGES_ABREAST]) for n in range(0, len(pages), _PAGES_ABREAST)]
    )
    return Cube(np.moveaxis(sheet, 2, 0), Kind.PICTURE, scale=1 / 255, name="Report preview")


def _write(case: Case, catalogue: Catalogue, path: Path, progress: Progress) -> None:
    """Every result is listed; those chosen are shown in full."""
    results, exhibits = {filed.label: filed for filed in filed_results(case)}, case.entries("exhibit")
    shown = [label for label, is_shown in report_order(case).items() if is_shown]
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        sections, labels = {}, {filed.provenance.id: label for label, filed in results.items()}
        for label, filed in results.items():
            progress.check()
            sections[label] = _section(
                case, filed, catalogue, labels, Path(scratch) if label in shown else None
            )
        contents = Contents(
            case.details(),
            case.entries(),
            [_summary(filed, sections[label].finding) for label, filed in results.items()],
            [_item(case, entry) for entry in exhibits],
            [sections[label] for label in shown],
            any(entry["details"].get("simulated") for entry in exhibits)
            or any(filed.provenance.simulated for filed in results.values()),
        )
        write_report(contents, path, progress)


def _summary(filed: Filed, finding: str) -> str:
    """Its label, what it examined as far as the finding does not say, and the finding."""
    regions = [f"“{region.name}”" for _, region in filed.regions if region.name not in finding]
    is_processed = any(processing_in(source.assumed) for source in filed.provenance.inputs)
    examined = ", ".join([_inputs(filed), *regions, *(["processed"] if is_processed else [])])
    return f"{filed.label} ({examined}). {finding}"


def _item(case: Case, entry: Entry) -> Item:
    rows = []
    for page, description in descriptions(case, name_of(entry)).items():
        where = f" (page {page})" if page else ""
        rows += [(DESCRIPTION[key] + where, description[key]) for key in DESCRIPTION if description.get(key)]
    if not any(name.startswith("Condition") for name, _ in rows):
        rows.append(("Condition", UNSTATED))
    hashes = {Path(name).name: digest for name, digest in entry["files"].items()}
    return Item(
        f"{label_of(entry)}: {title_of(entry)}", [*rows, *facts_of_exhibit(case, entry).items()], hashes
    )


def _section(
    case: Case, filed: Filed, catalogue: Catalogue, labels: Mapping[str, str], scratch: Path | None
) -> Section:
    """Return a result as it is printed. `labels` are by id; `scratch` takes any figure drawn anew."""
    provenance, latest = filed.provenance, filed.latest
    examination = catalogue.examination(provenance.operation)
    finding, listed = filed.record["finding"], f"{latest['folder']}/{FIGURE}"
    figure = case.path_of(listed) if listed in latest["files"] else None
    if provenance.data_version == 0 and examination.result_type.TELLS_OF_OTHERS:
        result = load_filed(case, filed, catalogue).without_others()  # release 0.1.0 drew them in its figure
        finding, figure = result.finding, scratch and scratch / f"{filed.label}.png"
        if figure:
            write_marked(figure, result.figure(), provenance.simulated)
    settings = "; ".join(_settings(examination, filed)) or "the defaults"
    small_print = [
        " ".join(["Limits.", *_limits(examination, filed)]),
        f"Examined: {_regions(filed)}. Settings: {settings}. {latest['time']}, {latest['operator']}.",
    ]
    if bases := [labels[one] for one in provenance.builds_on if one in labels]:
        small_print.append(f"It builds on {' and '.join(bases)}.")
    for source in provenance.inputs:
        if processing := processing_in(source.assumed):
            small_print.append(f"{source.name} is not as received. {processing}")
    if (first := filed.entry["details"]["record"]["finding"]) != filed.record["finding"]:
        small_print.append(f"The examiner adjusted this result. As first filed, it read: {first}")
    return Section(f"{filed.label}: {examination.title}, on {_inputs(filed)}", finding, small_print, figure)


def _limits(examination: Examination[Any, Any], filed: Filed) -> Iterator[str]:
    yield examination.limits
    if rates := filed.record.get("error_rates"):
        yield rates
    given = _given(filed)
    if examination.is_later_than(filed.provenance, filed.record):
        release = filed.provenance.versions["inkprism"]
        yield f"Those figures are for today's method; this result is from that of Inkprism {release}."
    elif any((given.get(name) or None) != value for name, value in examination.measured_with.items()):
        yield "Those figures are for the default method, which was not used here."


def _given(filed: Filed) -> Mapping[str, Any]:
    """Its settings, and which of its parameters had regions."""
    record = filed.record["provenance"]
    return {region["parameter"]: True for region in record["regions"] if "parameter" in region} | record[
        "parameters"
    ]


def _settings(examination: Examination[Any, Any], filed: Filed) -> Iterator[str]:
    given = filed.record["provenance"]["parameters"]
    for parameter in examination.request_type.parameters(Role.SETTING):
        value = given.get(parameter.name)
        is_default = value == parameter.default or (value == [] and parameter.default == ())
        if value is not None and (parameter.option.choices or not is_default):
            yield f"{parameter.label.lower()}, {parameter.option.choices.get(str(value)) or _in_words(value)}"


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Sequence) and not isinstance(value, str):
        return " ".join(map(_in_words, value)) or "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _regions(filed: Filed) -> str:
    """Each with its place, which tells apart the namesakes that an earlier release may have filed."""

    def described(region: Region) -> str:
        rows, columns = region.window((2**30, 2**30))
        place = f"{columns.stop - columns.start}×{rows.stop - rows.start} at {columns.start},{rows.start}"
        return place if region.name == place else f"“{region.name}” ({place})"

    everything = "what an earlier result labelled" if filed.provenance.builds_on else "the whole page"
    return "; ".join(described(region) for _, region in filed.regions) or everything


def _inputs(filed: Filed) -> str:
    labels = []
    for name, source in filed.inputs:
        page, label = source.read_options.get("page"), name.split("/")[1]
        labels.append(f"{label} page {page}" if page else label)
    return ", ".join(dict.fromkeys(labels))
