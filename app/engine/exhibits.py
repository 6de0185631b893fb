"""A case's exhibits, with their descriptions, regions and notes."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from inkprism.app.casework.case import Case, label_of
from inkprism.app.casework.trail import PENDING, Entry
from inkprism.core.cube import Cube, processing_in
from inkprism.core.errors import InkprismError, InputError
from inkprism.core.files import copy_verified, known_sha256, sha256_of
from inkprism.core.formats import ReadOptions, open_cube
from inkprism.core.regions import Region

DESCRIPTION = {"page": "Sheet", "side": "Side", "condition": "Condition"}
"""What an examiner says of an exhibit: each key in the trail, and its name in a report."""


def add_exhibit(case: Case, path: Path, options: ReadOptions | None = None, **description: str | None) -> str:
    """Copy in a document with all its files, and return its name in the case.

    A file that Inkprism cannot read, such as a covering letter, is kept all the same. For one that is an
    exhibit already, any `description` or reading `options` amend the earlier ones, which stay in the trail.
    """
    options, given = options or ReadOptions(), {k: v for k, v in description.items() if v is not None}
    try:
        cube = open_cube(path, options)
    except InputError as error:
        if not path.is_file() or path.suffix.lower() == ".hdr":
            raise
        facts = {"Not opened": str(error).replace(str(path), path.name)}
        name = _keep_files(case, [path], [sha256_of(path)], {"facts": facts, **given}, ("exhibit",))
    else:
        name = _keep_cube(case, cube, hashes_of(cube), given, ("exhibit",))
        if options.to_record().keys() - {"page", "variable"}:
            _amend_reading(case, name, cube)
    if given.items() - descriptions(case, name).get(options.page, {}).items():
        case.record("description", {"exhibit": name, "page_of_file": options.page, **given})
    return name


def keep_document(case: Case, cube: Cube, hashes: Sequence[str] | None = None, found_as: str = "") -> str:
    """Return a document's name in the case. It becomes an exhibit unless the case holds those bytes.

    Parameters
    ----------
    hashes
        Those of its files when they were read. If the case holds them, the files need not be there.
    found_as
        Its path within a batch.
    """
    hashes = hashes_of(cube) if hashes is None else hashes
    about = {"found_as": found_as} if found_as else {}
    return _keep_cube(case, cube, hashes, about, ("exhibit", "result", "revision"))


def hashes_of(cube: Cube) -> list[str]:
    """Return the SHA-256 of each of an open document's files."""
    cube.check_unchanged()
    return [known_sha256(file) for file in cube.files]


def descriptions(case: Case, name: str) -> dict[int | None, dict[str, str]]:
    """Return the latest `DESCRIPTION` of an exhibit: of each page of its file, or under None of all of it."""
    found: dict[int | None, dict[str, str]] = {}
    for entry in case.entries("exhibit", "description"):
        about = entry["details"]
        if about.get("exhibit", name_of(entry)) == name:
            page = about.get("page_of_file", about.get("read_options", {}).get("page"))
            found.setdefault(page, {}).update({k: about[k] for k in DESCRIPTION if about.get(k) is not None})
    return found


def facts_of_exhibit(case: Case, exhibit: Entry) -> dict[str, str]:
    """Return an exhibit's size, spectral range and so on, as it was last read."""
    amended = [one for one in case.entries("description") if one["details"]["exhibit"] == name_of(exhibit)]
    stated = [entry["details"]["facts"] for entry in (exhibit, *amended) if "facts" in entry["details"]]
    return stated[-1] if stated else {}


def name_of(entry: Entry) -> str:
    """Return the case's name for an exhibit or a model, which is the path of its first file."""
    return f"{entry['folder']}/{entry['details'].get('name')}"


def open_kept(case: Case, name: str, read_options: Mapping[str, Any], called: str) -> Cube:
    """Open a file of the case as it was read before, and as it was called: a folder's name is not copied."""
    return replace(open_cube(case.path_of(name), ReadOptions.from_record(read_options)), name=called)


def open_exhibits(case: Case, *, with_derived: bool = False) -> dict[Cube, list[Region]]:
    """Return the exhibits that can be opened, each page as it was last read, with its latest regions.

    Parameters
    ----------
    with_derived
        Also open the files of results, such as a cleaned side, that have regions on them.
    """
    documents = {}
    for reading in {_page_of(reading): reading for reading in _readings(case)}.values():
        if reading["exhibit"].startswith("exhibits/") or (with_derived and reading["regions"]):
            with suppress(InputError):
                cube = open_kept(case, reading["exhibit"], reading["read_options"], reading["document"])
                documents[cube] = [Region.from_record(region) for region in reading["regions"]]
    return documents


def keep_regions(
    case: Case, cube: Cube, regions: Sequence[Region], hashes: Sequence[str] | None = None
) -> None:
    """Record a page's regions as they now are, and how it is read. `hashes` are as for `keep_document`."""
    reading = {"exhibit": keep_document(case, cube, hashes), **_reading_of(cube)}
    earlier = _last_reading(case, reading)["read_options"]
    # An earlier result is shown on the page as it was read then, such as before it had wavelengths.
    reading["read_options"] = earlier | reading["read_options"]
    case.record("regions", reading | {"regions": [region.to_record() for region in regions]})


def keep_capture(
    case: Case, cube: Cube, record: Mapping[str, Any], hashes: Sequence[str] | None = None
) -> str:
    """Make a finished capture an exhibit, record how it was taken, and return its name in the case."""
    name = keep_document(case, cube, hashes)
    case.record("capture", {"exhibit": name, "record": dict(record)})
    return name


@contextmanager
def keeping_unfinished(case: Case | None, path: Path) -> Iterator[None]:
    """If a capture to `path` is interrupted, make its finished bands an exhibit: they are evidence too."""

    def partial_files() -> set[Path]:
        return {file for file in path.parent.glob("*.partial*") if file.name.startswith(path.stem)}

    earlier = partial_files()
    try:
        yield
    except InkprismError as error:
        if case is None:
            raise
        message = str(error)
        for file in partial_files() - earlier:
            message = message.replace(str(file), str(case.path_of(add_exhibit(case, file))))
        raise type(error)(message) from error


@contextmanager
def scratch_in(case: Case) -> Iterator[Path]:
    """Yield a folder for files on their way into a case. If the program is killed, they are left there."""
    folder = case.folder / PENDING / uuid4().hex
    folder.mkdir(parents=True)
    try:
        yield folder
    except InkprismError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


def add_note(case: Case, text: str, exhibit: str | None = None, *, is_transcription: bool = False) -> None:
    """Add a note, or a transcription with its doubtful characters in square brackets."""
    if not text.strip():
        raise InputError("The note is empty.")
    if exhibit and exhibit not in map(label_of, case.entries("exhibit")):
        raise InputError(f"The case has no exhibit {exhibit}.")
    case.record("note", {"text": text, "exhibit": exhibit, "is_transcription": is_transcription})


def _amend_reading(case: Case, name: str, cube: Cube) -> None:
    """Have an exhibit open as `cube` did from now on, such as with other wavelengths."""
    reading = {"exhibit": name, **_reading_of(cube)}
    earlier = _last_reading(case, reading)
    if earlier["read_options"] != reading["read_options"]:
        case.record("regions", reading | {"regions": earlier["regions"]})
        case.record("description", {"exhibit": name, "facts": _facts_of(cube)})


def _reading_of(cube: Cube) -> dict[str, Any]:
    return {"document": cube.name, "read_options": dict(cube.read_options)}


def _readings(case: Case) -> list[dict[str, Any]]:
    """Each way that a file was opened and marked, oldest first."""
    readings = []
    for entry in case.entries("exhibit", "regions"):
        about = entry["details"]
        if entry["action"] == "exhibit":
            called = about.get("document", about["name"])
            how_read = {"document": called, "read_options": about.get("read_options", {})}
            about = {"exhibit": name_of(entry), "regions": [], **how_read}
        readings.append(about)
    return readings


def _last_reading(case: Case, reading: dict[str, Any]) -> dict[str, Any]:
    return next((one for one in reversed(_readings(case)) if _page_of(one) == _page_of(reading)), reading)


def _page_of(reading: Mapping[str, Any]) -> tuple[object, ...]:
    """One file may hold several pages or cubes, each with regions of its own."""
    return reading["exhibit"], *map(reading["read_options"].get, ("page", "variable"))


def _keep_cube(
    case: Case, cube: Cube, hashes: Sequence[str], description: Mapping[str, str], holders: Sequence[str]
) -> str:
    if not cube.files:
        raise InputError(f"{cube.name} is not a file yet, so a case cannot hold it.")
    about = {"facts": _facts_of(cube), "simulated": cube.simulated, **_reading_of(cube), **description}
    name = _keep_files(case, cube.files, hashes, about, holders)
    unmarked = {"exhibit": name, "regions": [], **_reading_of(cube)}
    if name.startswith("exhibits/") and _page_of(unmarked) not in map(_page_of, _readings(case)):
        case.record("regions", unmarked)  # another page of a file that the case holds already
    return name


def _keep_files(
    case: Case, files: Sequence[Path], hashes: Sequence[str], about: Mapping[str, Any], holders: Sequence[str]
) -> str:
    """Return the case's name for the first of some files that belong together, copying them in if new."""
    named = {file.name: digest for file, digest in zip(files, hashes, strict=True)}
    is_folder = about.get("read_options", {}).get("whole_folder")

    def holds_them(entry: Entry) -> bool:
        held = {Path(name).name: digest for name, digest in entry["files"].items()}
        # The names in a folder give its bands' order and wavelengths.
        return held == named if is_folder else set(hashes) <= set(held.values())

    def find(entries: list[Entry]) -> Entry | None:
        candidates = (entry for action in holders for entry in entries if entry["action"] == action)
        return next(filter(holds_them, candidates), None)

    def copy(folder: Path) -> None:
        for file in files:
            copy_verified(file, folder / file.name, named[file.name])

    entry = case.record("exhibit", {"name": files[0].name, **about}, copy, find=find)
    alike = [name for name, digest in entry["files"].items() if digest == hashes[0]]
    return str(min(alike, key=lambda name: name != name_of(entry)))


def _facts_of(cube: Cube) -> dict[str, str]:
    nm, scale = cube.wavelengths_nm, f", {cube.pixel_size_mm:.4g} mm each" if cube.pixel_size_mm else ""
    assumed = " ".join(note for note in cube.notes if not processing_in([note]))
    return {
        "Size": f"{cube.columns} × {cube.rows} pixels{scale}",
        "Spectral range": f"{nm[0]:g}–{nm[-1]:g} nm in {len(nm)} bands"
        if nm
        else f"Not recorded ({cube.kind})",
        **cube.details,
        **({"Not as received": processing} if (processing := processing_in(cube.notes)) else {}),
        **({"Assumed on reading": assumed} if assumed else {}),
        **({} if cube.complete else {"Incomplete": "It holds only the bands that were finished."}),
    }
