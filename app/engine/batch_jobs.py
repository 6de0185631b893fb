"""What a batch examines: each document in some files and folders, or each row of a table."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inkprism.app.engine.arguments import Unopened, read_values
from inkprism.app.engine.examination import Examination
from inkprism.app.engine.privacy import without_folders
from inkprism.app.engine.provenance import name_within
from inkprism.app.engine.request import Parameter, Role
from inkprism.core.errors import InputError, plain_message
from inkprism.core.formats import ReadOptions
from inkprism.core.formats.finding import find_documents
from inkprism.core.regions import is_typed_rectangle

TABLE_SUFFIXES = (".csv", ".tsv")
MOST_TABLE_BYTES = 16 * 2**20
_PAGE_COLUMNS = ("page", "second_page")
_FREE_COLUMNS = ("note", "notes", "remarks", "comment", "comments")  # any other name may be a misspelling


@dataclass(frozen=True)
class Job:
    """One examination of a batch.

    Parameters
    ----------
    file, path
        Its first document, as the user wrote it, and where that is.
    name
        The same for records: its path from `within`, the folder that was searched, or else its name.
    values
        What is particular to it, by parameter.
    fault
        Why it cannot be run, if that is known already.
    line
        Its line in a table, if it comes from one.
    """

    file: str
    path: Path
    name: str
    values: Mapping[str, Any]
    within: Path | None = None
    fault: str = ""
    line: int | None = None


def find_jobs(
    examination: Examination[Any, Any],
    paths: Sequence[Path],
    options: ReadOptions,
    without: Path | None = None,
) -> list[Job]:
    """Return a job for each row of the tables among `paths`, and for each document in the rest.

    Parameters
    ----------
    without
        A folder to pass over, such as the one for the results.
    """
    jobs: dict[object, Job] = {}
    for path in paths:
        if is_table(path):
            jobs |= {(path, row): job for row, job in enumerate(_jobs_in_table(examination, path, options))}
        elif needs_table(examination):
            raise InputError(
                f"“{examination.name}” takes several inputs, so give a table. {table_help(examination)}"
            )
        else:
            first = examination.request_type.parameters(Role.DOCUMENT)[0].name
            for document in find_documents([path], without=without):
                within = path if path.is_dir() and document != path.resolve() else None
                name = name_within(document, within)
                typed = path / name if within else path
                jobs.setdefault(
                    document, Job(str(typed), document, name, {first: Unopened(document, options)}, within)
                )
    return list(jobs.values())


def is_table(path: Path) -> bool:
    """Return whether a file lists a batch's examinations, rather than being a document."""
    return path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()


def needs_table(examination: Examination[Any, Any]) -> bool:
    """Return whether the examination cannot do with one document."""
    documents = examination.request_type.parameters(Role.DOCUMENT)
    return documents[0].is_many or any(parameter.is_required for parameter in documents[1:])


def table_help(examination: Examination[Any, Any]) -> str:
    """Return a sentence that lists the columns of an examination's table."""
    columns = [
        f"{p.name} (repeat it)" if p.is_many else p.name for p in examination.request_type.parameters()
    ]
    return (
        f"Its first row names the columns, from: {', '.join([*columns, *_PAGE_COLUMNS, _FREE_COLUMNS[0]])}."
    )


def _jobs_in_table(examination: Examination[Any, Any], path: Path, options: ReadOptions) -> Iterator[Job]:
    parameters = {parameter.name: parameter for parameter in examination.request_type.parameters()}
    flags = {_column_name(p.option.flag): name for name, p in parameters.items() if p.option.flag}
    documents = [parameter.name for parameter in examination.request_type.parameters(Role.DOCUMENT)]
    rows = _rows(path, documents[0])
    if not rows:
        raise InputError(
            f"{path} has no column “{documents[0]}”. {table_help(examination)} Save it as CSV, in UTF-8."
        )
    columns = [flags.get(name, name) for name in map(_column_name, rows[0][1])]
    for name in filter(None, columns):
        if name not in (*parameters, *_PAGE_COLUMNS, *_FREE_COLUMNS):
            raise InputError(f"{path} has a column “{name}”, which is not known. {table_help(examination)}")
        if columns.count(name) > 1 and not (name in parameters and parameters[name].is_many):
            raise InputError(f"{path} has two columns called “{name}”.")
    for line, cells in rows[1:]:
        if any(cell for number, cell in enumerate(cells) if number >= len(columns) or not columns[number]):
            raise InputError(f"{path}: line {line} has a cell under no column. Put a rectangle in quotes.")
        given: dict[str, list[str]] = {}
        for name, cell in zip(columns, cells, strict=False):
            is_whole_number = name in _PAGE_COLUMNS or (
                name in parameters and parameters[name].item_type is int
            )
            if cell:  # pandas writes 2.0 in a column that has gaps
                given.setdefault(name, []).append(cell.removesuffix(".0") if is_whole_number else cell)
        file = given.get(documents[0], ["no file"])[0]
        job = Job(file, _path_in(file, path), _path_in(file, path).name, {}, line=line)
        try:
            values = _values(given, parameters, documents, path, options)
            yield replace(job, values=read_values(examination.request_type, values))
        except InputError as error:
            cause = without_folders(str(error), [_path_in(cell, path) for cell in cells])
            yield replace(job, fault=cause)


def _values(
    given: Mapping[str, list[str]],
    parameters: Mapping[str, Parameter],
    documents: Sequence[str],
    table: Path,
    options: ReadOptions,
) -> dict[str, Any]:
    pages = [given[name][0] if name in given else None for name in _PAGE_COLUMNS]
    if not all(page.isdecimal() for page in pages if page):
        raise InputError("A page must be a whole number.")
    values = {}
    for name, parameter in parameters.items():
        items: list[Any] = list(given.get(name, ()))
        if parameter.role is Role.DOCUMENT:
            page = (pages[1] if documents.index(name) else None) or pages[0]
            how = replace(options, page=int(page)) if page else options
            items = [Unopened(_path_in(cell, table), how) for cell in items]
        elif parameter.role is not Role.SETTING:
            is_region = parameter.role is Role.REGION
            items = [
                cell if is_region and is_typed_rectangle(cell) else _path_in(cell, table) for cell in items
            ]
        if items:
            values[name] = items if parameter.is_many else items[0]
    return values


def _rows(path: Path, first_column: str) -> list[tuple[int, list[str]]]:
    """Return the header and the rows below it, with their line numbers; or nothing without a header."""
    try:
        if path.stat().st_size > MOST_TABLE_BYTES:
            raise InputError(f"{path} is too large for a table; the limit is {MOST_TABLE_BYTES // 2**20} MB.")
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in ",;\t":  # the one that parts the header into known names
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
            for start, (_, cells) in enumerate(rows):
                if first_column in map(_column_name, cells):
                    return [row for row in rows[start:] if any(row[1]) and not row[1][0].startswith("# ")]
    except OSError as error:
        raise InputError(plain_message(error)) from error
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path} is not a table that can be read. Save it as CSV, in UTF-8.") from None
    return []


def _column_name(text: str) -> str:
    return "_".join(text.lower().replace("-", " ").split())


def _path_in(cell: str, table: Path) -> Path:
    """A path is taken from the table's folder, and may have been typed on Windows."""
    return table.parent / cell.replace("\\", "/")
