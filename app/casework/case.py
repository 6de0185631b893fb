"""A case: a folder of exhibits and results, whose whole state follows from its audit trail."""

import getpass
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from inkprism.app.casework.trail import FORMAT_VERSION, PENDING, TRAIL, Entry, line_of, read_trail, sealed
from inkprism.core.errors import InkprismError, InputError
from inkprism.core.files import flush_to_disk, sha256_of

LOCK = ".lock"
FIELDS = {
    "title": "Title",
    "question": "Question",
    "examiner": "Examiner",
    "laboratory": "Laboratory",
    "location": "Place of work",
    "customer": "Customer",
    "received": "Date received",
    "deviations": "Deviations from the methods",
    "external": "Results supplied by others",
    "opinion": "Examiner's opinion",
    "reviewer": "Reviewer",
}
_SHELVES = {"exhibit": "exhibits/E", "result": "results/R", "model": "models/M"}
_LOCK_WAIT_S = 120


@dataclass(frozen=True)
class Case:
    """A case folder. Every question reads the trail afresh, since another program may be adding to it."""

    folder: Path

    @classmethod
    def create(
        cls, folder: Path, details: Mapping[str, str], fill: Callable[["Case"], object] | None = None
    ) -> "Case":
        """Start a case in a new or empty folder, with whatever `fill` adds to it: all, or nothing."""
        if not (details.get("title", "").strip() and details.get("examiner", "").strip()):
            raise InputError("A case needs a title and an examiner.")
        folder = folder.resolve()
        if folder.is_file() or (
            folder.exists() and {path.name for path in folder.iterdir()} - {LOCK, PENDING}
        ):
            raise InputError(f"{folder} already exists, and is not empty. Choose another name.")
        was_there, draft = folder.exists(), cls(folder / PENDING / "new")
        shutil.rmtree(draft.folder, ignore_errors=True)
        try:
            draft.folder.mkdir(parents=True)
            draft._commit([], "details", details)
            if fill:
                fill(draft)
            # The trail goes last: until it is in place, the folder is no case.
            for name in ("exhibits", "results", "models", TRAIL):
                if (draft.folder / name).exists():
                    (draft.folder / name).rename(folder / name)
        finally:
            is_kept = was_there or (folder / TRAIL).exists()
            shutil.rmtree(folder / PENDING if is_kept else folder, ignore_errors=True)
        return cls(folder)

    @classmethod
    def open(cls, folder: Path) -> "Case":
        """Open a case, without writing to it."""
        read_trail(folder)
        return cls(folder.resolve())

    def entries(self, *actions: str) -> list[Entry]:
        """Return the entries of some actions, or all, oldest first."""
        return [entry for entry in read_trail(self.folder) if not actions or entry["action"] in actions]

    def details(self) -> dict[str, Any]:
        """Return the latest value of each of `FIELDS` that was given, and the report's ``figures``."""
        return {key: value for entry in self.entries("details") for key, value in entry["details"].items()}

    def path_of(self, name: str) -> Path:
        """Return where a listed file is, even if an interruption left it unmoved."""
        path, waiting = self.folder / name, self.folder / PENDING / "entry" / name
        if not path.resolve().is_relative_to(self.folder):
            raise InputError(f"{name} leads outside the case.")
        return waiting if waiting.exists() and not path.exists() else path

    def record(
        self,
        action: str,
        details: Mapping[str, Any],
        fill: Callable[[Path], object] | None = None,
        *,
        find: Callable[[list[Entry]], Entry | None] = lambda entries: None,
    ) -> Entry:
        """Append an entry, with any files that `fill` writes in the folder given to it: all, or nothing.

        Parameters
        ----------
        find
            Looks for an entry that makes this one needless, which is then returned instead. No other
            program can add one meanwhile.
        """
        with self._locked():
            entries = self.entries()
            return find(entries) or self._commit(entries, action, details, fill)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with FileLock(self.folder / LOCK, _LOCK_WAIT_S):
                yield
        except Timeout:
            raise InkprismError(f"Another program is writing to {self.folder}. Try again.") from None

    def _commit(
        self,
        entries: list[Entry],
        action: str,
        details: Mapping[str, Any],
        fill: Callable[[Path], object] | None = None,
    ) -> Entry:
        """Replacing the trail is the one step that makes an action count. Its files wait until then."""
        waiting, shelf, files = self.folder / PENDING / "entry", None, {}
        if entries:
            self._shelve(entries[-1])
        waiting.mkdir(parents=True, exist_ok=True)
        if fill:
            shelf = _next_shelf(entries, action, details)
            (waiting / shelf).mkdir(parents=True, exist_ok=True)
            fill(waiting / shelf)
            for file in sorted((waiting / shelf).iterdir()):
                flush_to_disk(file)
                files[f"{shelf}/{file.name}"] = sha256_of(file)
        entry = sealed(
            {
                "number": len(entries) + 1,
                "time": datetime.now().astimezone().isoformat(timespec="seconds"),
                "operator": getpass.getuser(),
                "action": action,
                "details": dict(details),
                "folder": shelf,
                "files": files,
                "inkprism": version("inkprism"),
                "version": FORMAT_VERSION,
                "previous": entries[-1]["hash"] if entries else None,
            }
        )
        earlier = (self.folder / TRAIL).read_bytes() if entries else b""
        (waiting / TRAIL).write_bytes(earlier + line_of(entry))
        flush_to_disk(waiting / TRAIL)
        (waiting / TRAIL).replace(self.folder / TRAIL)
        self._shelve(entry)
        return entry

    def _shelve(self, last: Entry) -> None:
        """Move the last entry's files into place, and drop what never counted."""
        waiting = self.folder / PENDING / "entry"
        shelf = last["folder"]
        if shelf and (waiting / shelf).exists() and not (self.folder / shelf).exists():
            (self.folder / shelf).parent.mkdir(exist_ok=True)
            (waiting / shelf).rename(self.folder / shelf)
        shutil.rmtree(waiting, ignore_errors=True)


def _next_shelf(entries: Sequence[Entry], action: str, details: Mapping[str, Any]) -> str:
    """Return a folder such as ``results/R3``, or ``results/R3.2`` for that result's first revision."""
    alike = [entry for entry in entries if entry["action"] == action]
    if action == "revision":
        earlier = sum(entry["details"]["result"] == details["result"] for entry in alike)
        return f"results/{details['result']}.{earlier + 2}"
    return f"{_SHELVES[action]}{len(alike) + 1}"


def label_of(entry: Entry) -> str:
    """Return an exhibit's or a result's label, such as E1 or R2."""
    return str(entry["folder"]).partition("/")[2]


def title_of(exhibit: Entry) -> str:
    """Return what an exhibit is listed as: its path within a batch, its document's name, or its file's."""
    about = exhibit["details"]
    return str(about.get("found_as") or about.get("document", about["name"]))
