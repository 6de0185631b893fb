"""The report of a case, with the items that ISO/IEC 17025 asks for."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reportlab.platypus import KeepTogether

from inkprism.app.casework.case import FIELDS, Case, label_of, title_of
from inkprism.app.casework.methods import Method
from inkprism.app.casework.trail import Entry
from inkprism.app.casework.typesetting import facts, picture, text, write_pdf
from inkprism.app.casework.verify import CHAIN_LIMIT
from inkprism.core.progress import Progress

_UNSTATED = "Not stated"
_SIGNATURE = "\n\nSignature and date: ______________________________"


def write_report(case: Case, path: Path, methods: Mapping[str, Method], progress: Progress) -> None:
    """Write the PDF. Every result is listed; those chosen as ``figures``, or else all, are shown in full."""
    entries, details = case.entries(), case.details()
    exhibits, results, notes = (
        [e for e in entries if e["action"] == kind] for kind in ("exhibit", "result", "note")
    )
    by_label = {label_of(result): result for result in results}
    shown = [by_label[label] for label in details.get("figures", by_label)]
    number, work = entries[-1]["hash"][:12], sorted({entry["time"][:10] for entry in entries})

    def stated(*keys: str) -> list[tuple[str, str]]:
        return [(FIELDS[key], details.get(key) or _UNSTATED) for key in keys]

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
        text(details.get("question") or _UNSTATED),
        text("Summary of observations", "heading"),
        *(text(f"{label_of(r)} ({_inputs(r)}). {r['details']['record']['finding']}") for r in results),
        text("The results relate only to the items examined, as received. No sample was taken.", "small"),
        *_section("Items examined", map(_exhibit, exhibits)),
        *_section("Examinations", (_result(case, result, methods) for result in shown)),
        facts(stated("deviations", "external")),
        *[text("Examiner's notes and transcriptions", "heading")] * bool(notes),
        *(part for note in notes for part in _note(note)),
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
    simulated = any(e["details"].get("simulated") for e in exhibits) or any(
        r["details"]["record"]["simulated"] for r in results
    )
    write_pdf(path, story, details["title"], f"Report {number}", "SIMULATED DATA" * bool(simulated), progress)


def _section(heading: str, items: Iterable[list[Any]]) -> list[Any]:
    """Keep each item on one page where it fits, and the heading with the first."""
    first, *others = list(items) or [[]]
    return [KeepTogether(item) for item in ([text(heading, "heading"), *first], *others)]


def _exhibit(entry: Entry) -> list[Any]:
    about = entry["details"]
    rows = [(key.capitalize(), about[key]) for key in ("page", "side") if about.get(key)]
    rows += [("Condition", about.get("condition") or _UNSTATED), *about.get("facts", {}).items()]
    hashes = [
        text(f"SHA-256 {digest}  {Path(name).name}", "small") for name, digest in entry["files"].items()
    ]
    return [text(f"{label_of(entry)}: {title_of(entry)}", "subheading"), facts(rows), *hashes]


def _result(case: Case, entry: Entry, methods: Mapping[str, Method]) -> list[Any]:
    record = entry["details"]["record"]
    provenance, figure = record["provenance"], f"{entry['folder']}/figure.png"
    method = methods[provenance["operation"]]
    settings = [
        f"{key} {json.dumps(value)[:120]}"
        for key, value in provenance["parameters"].items()
        if value not in (None, [])
    ]
    regions = ", ".join(region["name"] for region in provenance["regions"]) or "the whole page"
    return [
        text(f"{label_of(entry)}: {method.title}, on {_inputs(entry)}", "subheading"),
        text(record["finding"]),
        text(f"Limits. {method.limits_of(record)}", "small"),
        text(
            f"Examined: {regions}. Settings: {'; '.join(settings) or 'none'}. "
            f"{entry['time']}, {entry['operator']}.",
            "small",
        ),
        *([picture(case.path_of(figure))] if figure in entry["files"] else []),
    ]


def _note(entry: Entry) -> list[Any]:
    note = entry["details"]
    kind = "Transcription (doubtful characters in brackets)" if note["is_transcription"] else "Note"
    about = ", ".join(filter(None, (kind, note["exhibit"], entry["time"], entry["operator"])))
    return [text(about, "small"), text(note["text"], is_transcription=note["is_transcription"])]


def _inputs(result: Entry) -> str:
    sources = zip(
        result["details"]["inputs"], result["details"]["record"]["provenance"]["inputs"], strict=True
    )
    labels = []
    for name, source in sources:
        page = source["read_options"].get("page")
        labels.append(name.split("/")[1] + f" page {page}" * bool(page))
    return ", ".join(dict.fromkeys(labels))
