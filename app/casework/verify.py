"""Checking that a case is as its audit trail says."""

from dataclasses import dataclass
from pathlib import Path

from inkprism.app.casework.case import LOCK, Case
from inkprism.app.casework.trail import PENDING, TRAIL, BrokenTrailError, read_trail
from inkprism.core.files import sha256_of
from inkprism.core.progress import SILENT, Progress

CHAIN_LIMIT = (
    "A hash chain shows changes, but not who made them or when. It cannot show that the last entries were "
    "cut off, or all were rewritten, except against a hash kept elsewhere, such as on a report."
)
_SYSTEM_NAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", ".ds_store", ".directory"}


@dataclass(frozen=True)
class Verification:
    """What differs. `unfinished` are files of an interrupted action, which are no part of the case."""

    problems: list[str]
    last_hash: str | None = None
    unfinished: tuple[str, ...] = ()

    @property
    def finding(self) -> str:
        left = [
            f"Left by an interrupted action, and not part of the case: {name}" for name in self.unfinished
        ]
        return "\n".join([*(self.problems or [f"The case is intact. Last hash: {self.last_hash}"]), *left])


def verify_case(folder: Path, printed_hash: str | None = None, progress: Progress = SILENT) -> Verification:
    """Find changed, missing and unlisted files, and check that the trail still holds a printed hash."""
    try:
        entries = read_trail(folder)
    except BrokenTrailError as error:
        return Verification([str(error)])
    case, problems = Case(folder.resolve()), []
    if printed_hash is not None and "".join(printed_hash.split()).lower() not in {e["hash"] for e in entries}:
        problems.append(f"No entry of {TRAIL} has the hash given: the trail was cut short or rewritten.")
    listed = {name: digest for entry in entries for name, digest in entry["files"].items()}
    for done, (name, digest) in enumerate(listed.items()):
        progress.report(done / len(listed), "Verifying")
        if not case.path_of(name).is_file():
            problems.append(f"Missing: {name}")
        elif sha256_of(case.path_of(name), progress) != digest:
            problems.append(f"Changed: {name}")
    known, unfinished = {*map(case.path_of, listed), case.folder / TRAIL}, []
    for path in sorted(case.folder.rglob("*")):
        name = path.relative_to(case.folder).as_posix()
        is_system = path.name.lower() in _SYSTEM_NAMES or path.name.startswith("._")
        if path in known or is_system or (path.is_dir() and not path.is_symlink()):
            continue
        if name.startswith(f"{PENDING}/"):
            unfinished.append(name)
        elif name != LOCK or path.stat().st_size:
            problems.append(f"Unlisted: {name}")
    return Verification(problems, entries[-1]["hash"], tuple(unfinished))
