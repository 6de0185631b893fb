"""The whole job in one step, on the simulated altered cheque."""

from itertools import count
from pathlib import Path

from inkprism.app.engine.outputs import check_outputs
from inkprism.app.workflows.capture import capture_simulated
from inkprism.app.workflows.inks.count import InksResult, examine_inks
from inkprism.core.progress import SILENT, Progress


def demo_folder(asked: Path | None, *, force: bool = False) -> Path:
    """Return the folder asked for, if the results may go there, or else a new ``inkprism-demo``."""
    folder = asked or _unused(Path("inkprism-demo"))
    check_outputs([folder / name for name in InksResult.possible_files()], force=force)
    return folder


def run_demo(folder: Path, *, force: bool = False, progress: Progress = SILENT) -> InksResult:
    """Capture the cheque, find its inks and write the results. An earlier capture is left as it is."""
    capture = capture_simulated(capture_path(folder), progress=progress.part(0, 0.8))
    result = examine_inks(capture.path, progress=progress.part(0.8, 0.9))
    result.export(folder, force=force, progress=progress.part(0.9, 1))
    return result


def capture_path(folder: Path) -> Path:
    """Return an unused name for the demonstration's capture."""
    return _unused(folder / "cheque.h5")


def _unused(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not name.exists())
