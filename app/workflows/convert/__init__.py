"""Saving a document in another format."""

from dataclasses import dataclass
from pathlib import Path

from inkprism.app.engine.outputs import check_outputs, staged
from inkprism.app.engine.provenance import Provenance, provenance_of
from inkprism.core.cube import Cube
from inkprism.core.formats.writing import left_behind, write_cube, written_files
from inkprism.core.progress import SILENT, Progress


@dataclass(frozen=True)
class Conversion:
    """The files written, and the facts about the cube that their format has no place for."""

    files: tuple[Path, ...]
    left_behind: tuple[str, ...]
    provenance: Provenance

    @property
    def summary(self) -> str:
        """What to tell the user."""
        caveat = (
            f" This format does not record {'; nor '.join(self.left_behind)}." if self.left_behind else ""
        )
        return f"Wrote {' and '.join(map(str, reversed(self.files)))}.{caveat}"


def convert(cube: Cube, out: Path, *, force: bool = False, progress: Progress = SILENT) -> Conversion:
    """Write a cube as HDF5, ENVI, TIFF or NumPy, as the extension of `out` says."""
    files = written_files(out)
    check_outputs(files, cube.files, force=force)
    progress.report(0, "Hashing the source")
    provenance = provenance_of("convert", cube, progress)
    sources = [(file.name, file.sha256) for file in provenance.inputs[0].files]
    with staged(out.parent, [file.name for file in files], cube.files, force=force) as scratch:
        write_cube(cube, scratch / out.name, sources, progress)
    return Conversion(tuple(files), tuple(left_behind(cube, out)), provenance)
