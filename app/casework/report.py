"""The report of a case, with the items that ISO/IEC 17025 asks for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reportlab.platypus import KeepTogether

from inkprism.app.casework.case import FIELDS
from inkprism.app.casework.trail import Entry
from inkprism.app.casework.typesetting import facts, picture, text, write_pdf
from inkprism.app.casework.verify import CHAIN_LIMIT
from inkprism.core.progress import Progress

UNSTATED = "Not stated"
_SIGNATURE = "\n\nSignature and date: ______________________________"


@dataclass(frozen=True)
class Item:
    """An exhibit as it is printed. `hashes` are its files' SHA-256, by name."""

    heading: str
    facts: Sequence[tuple[str, str]]
    hashes: Mapping[str, str]


@dataclass(frozen=True)
class Section:
    """A result that is shown in full."""

    heading: str
    finding: str
    small_print: Sequence[str]
    figure: Path | None


@dataclass(frozen=True)
class Contents:
    """All that a report says. `entries` are the audit trail, and `summary` has a line for every result."""

    details: Mapping[str, Any]
    entries: Sequence[Entry]
    summary: Sequence[str]
    items: Sequence[Item]
    sections: Sequence[Section]
    simulated: bool


def write_report(contents: Contents, path: Path, progress: Progress) -> None:
    """Write the PDF."""
    entries, details = contents.entries, contents.details
    notes = [part for entry in entries if entry["action"] == "note" for part in _note(entry)]
    number, work = entries[-1]["hash"][:12], sorted({entry["time"][:10] for entry in entries})

    def stated(*keys: str) -> list[tuple[str, str]]:
        return [(FIELDS[key], details.get(key) or UNSTATED) for key in keys]

    dates = [
        ("Dates of work", " to ".join(dict.fromkeys((work[0], work[-1])))),
        ("Date of issue", f"{datetime.now():%Y-%m-%d}"),
    ]
    story = [
        text("Document examination report", "title"),
        facts(
            [
                ("Report", number),
                *stated("title", "laboratory", "location", "customer", "examiner", "received"),
                *dates,
            ]
        ),
        text("Question", "heading"),
        text(details.get("question") or UNSTATED),
        text("Summary of observations", "heading"),
        *map(text, contents.summary),
        text("The results relate only to the items examined, as received. No sample was taken.", "small"),
        *_section("Items examined", map(_exhibit, contents.items)),
        *_section("Examinations", map(_result, contents.sections)),
        *_section("Deviations and outside results", [[facts(stated("deviations", "external"))]]),
        *([text("Examiner's notes and transcriptions", "heading"), *notes] if notes else []),
        text("Examiner's opinion", "heading"),
        text("This is the examiner's own interpretation. The software's observations are above.", "small"),
        text(details.get("opinion") or "No opinion is given."),
        text("Authorisation", "heading"),
        facts((role, name + _SIGNATURE) for role, name in stated("examiner", "reviewer")),
        text("Traceability", "heading"),
        facts(
            [
                ("Software", f"Inkprism {version('inkprism')}"),
                (f"Last hash (entry {len(entries)})", entries[-1]["hash"]),
            ]
        ),
        text(f"Check a copy of the case with: inkprism case verify CASE --hash HASH. {CHAIN_LIMIT}", "small"),
        text(
            "Inkprism has not been validated for casework, and has been tried on no physical instrument.",
            "small",
        ),
        text("End of report", "subheading"),
    ]
    stamp = "SIMULATED DATA" if contents.simulated else ""
    write_pdf(path, story, details["title"], f"Report {number}", stamp, progress)


def _section(heading: str, items: Iterable[list[Any]]) -> list[Any]:
    """Keep each item on one page where it fits, and the heading with the first."""
    first, *others = list(items) or [[]]
    return [KeepTogether(item) for item in ([text(heading, "heading"), *first], *others)]


def _exhibit(item: Item) -> list[Any]:
    hashes = [text(f"SHA-256 {digest}  {name}", "small") for name, digest in item.hashes.items()]
    return [text(item.heading, "subheading"), facts(item.facts), *hashes]


def _result(section: Section) -> list[Any]:
    return [
        text(section.heading, "subheading"),
        text(section.finding),
        *(text(line, "small") for line in section.small_print),
        *([picture(section.figure)] if section.figure else []),
    ]


def _note(entry: Entry) -> list[Any]:
    note = entry["details"]
    kind = "Transcription (doubtful characters in brackets)" if note["is_transcription"] else "Note"
    about = ", ".join(filter(None, (kind, note["exhibit"], entry["time"], entry["operator"])))
    return [text(about, "small"), text(note["text"], is_transcription=note["is_transcription"])]
