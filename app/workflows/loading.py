"""Loading a result that was exported or filed."""

from pathlib import Path
from typing import Any

from inkprism.app.casework.case import Case
from inkprism.app.casework.trail import TRAIL
from inkprism.app.engine.arguments import PathLikeText
from inkprism.app.engine.filed import filed_results, load_filed
from inkprism.app.engine.result import Result
from inkprism.app.engine.stored import read_export
from inkprism.app.workflows import CATALOGUE


def load_result(folder: PathLikeText) -> Result[Any]:
    """Load a stored result, without computing anything.

    Parameters
    ----------
    folder
        An export, or a result of a case, such as ``C417/results/R1``.

    Returns
    -------
    Result
        With its data and its finding as they were stored. A case's result comes as it was last adjusted,
        and lies on the case's exhibits. An export's documents have their names and sizes, but no pixels.

    Raises
    ------
    InputError
        If the folder holds no result, or a damaged one, or one from a newer release.
    """
    place = Path(folder).resolve()
    if place.parent.name == "results" and (place.parent.parent / TRAIL).is_file():
        case = Case.open(place.parent.parent)
        for filed in filed_results(case):
            if filed.label == place.name.partition(".")[0]:
                return load_filed(case, filed, CATALOGUE)
    return read_export(Path(folder), CATALOGUE)
