"""Finding the cube, its band axis and its wavelengths among a file's named arrays."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from inkprism.core.cube import ALL
from inkprism.core.errors import InputError
from inkprism.core.formats.draft import Draft, in_nanometres, listed
from inkprism.core.formats.options import AmbiguousFileError, ReadOptions
from inkprism.core.formats.sources import Transposed
from inkprism.core.wavelengths import MOST_BANDS

BAND_AXES = ("first", "middle", "last")
WAVELENGTH_NAME = re.compile(
    r"(?i)(?:(?:cent(?:er|re|ral)_?)?wave_?lengths?|waves?|wl|wls|wvl|wvls|wav|lambdas?|band_?cent(?:er|re)s?|bands)"
    r"(?:_?(?P<unit>nm|um))?"
)
_FEW_BANDS = 48  # fewer than the rows or columns of any picture of writing
_MANY_BANDS = 1000  # more than the bands of any imaging spectrometer
_SMALLEST_PAGE = 64


@dataclass(frozen=True)
class Variable:
    """A numeric array in a file.

    Parameters
    ----------
    array
        Anything with a shape and a dtype that can be sliced.
    is_reversed
        Whether its axes are stored in the opposite order to that in which its writer saw them.
    unit
        The unit of its values, where stated.
    band_axis
        The axis that runs over bands, where stated.
    """

    array: Any
    is_reversed: bool = False
    unit: str = ""
    band_axis: int | None = None

    @property
    def axes(self) -> list[int]:
        """The stored axes in the writer's order, without those of length one that a cube does not need."""
        axes = list(range(len(self.array.shape)))[:: -1 if self.is_reversed else 1]
        spare = [axis for axis in axes if self.array.shape[axis] == 1 and axis != self.band_axis]
        return [axis for axis in axes if axis not in spare[: max(0, len(axes) - 3)]]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape[axis] for axis in self.axes)

    @property
    def size_text(self) -> str:
        return " × ".join(map(str, self.shape))


def find_cube(
    path: Path,
    variables: Mapping[str, Variable],
    options: ReadOptions,
    *,
    is_matlab: bool = False,
    stated_name: str | None = None,
    prepare: Callable[[Transposed, Draft], None] = lambda source, draft: None,
) -> Draft:
    """Return the one cube among the variables, asking wherever there is more than one reading.

    `stated_name` is the variable that the file itself calls its main one. `prepare` may add what only the
    format knows about the chosen array.
    """
    name = _cube_name(path, variables, options.variable, stated_name)
    cube = variables[name]
    notes = [f"The cube is the array “{name}”."] if len(variables) > 1 and name != stated_name else []
    wavelengths_nm = _wavelengths_nm(path, name, variables, options, notes)
    axes: tuple[int | None, ...] = (None, *cube.axes)
    if len(cube.axes) == 3:
        place = _band_place(path, cube, wavelengths_nm, options, is_matlab, notes)
        axes = (cube.axes[place], *(axis for axis in cube.axes if axis != cube.axes[place]))
    source = Transposed(cube.array, axes)
    draft = Draft(source, [path], wavelengths_nm=wavelengths_nm, notes=notes)
    prepare(source, draft)
    return draft


def _cube_name(path: Path, variables: Mapping[str, Variable], chosen: str | None, stated: str | None) -> str:
    cubes = [name for name, variable in variables.items() if len(variable.shape) == 3]
    planes = [
        name for name, variable in variables.items() if len(variable.shape) == 2 and min(variable.shape) > 1
    ]
    if chosen is not None and set(variables) != {""}:  # a lone array has no name to choose it by
        if chosen.strip("/") not in cubes + planes:
            raise InputError(
                f"{path} has no image called “{chosen}”. It has: {listed(cubes + planes) or 'none'}."
            )
        return chosen.strip("/")
    if stated in cubes:
        return stated
    if len(cubes) == 1 or (planes and len(variables) == 1):
        return (cubes or planes)[0]
    if not cubes + planes:
        found = listed([f"{name} ({v.size_text or 'one number'})".strip() for name, v in variables.items()])
        raise InputError(
            f"{path} holds no array of rows, columns and bands. It has: {found or 'no numbers'}."
        )
    question = "Which of its arrays is the document?" if cubes else "It holds no cube. Open a single band?"
    choices = [(f"{name} ({variables[name].size_text})", name) for name in cubes or planes]
    raise AmbiguousFileError(path, question, "variable", choices)


def _wavelengths_nm(
    path: Path, cube_name: str, variables: Mapping[str, Variable], options: ReadOptions, notes: list[str]
) -> list[float] | None:
    shape = variables[cube_name].shape
    lists = {}
    for name, variable in variables.items():
        named = WAVELENGTH_NAME.fullmatch(re.split(r"[/.@]", name)[-1])
        length = int(np.prod(variable.shape))
        if named and 1 < length <= MOST_BANDS and length in variable.shape:
            values = variable.array[(ALL,) * len(variable.array.shape)]
            nm = in_nanometres(values, variable.unit or named["unit"] or "", remarks := [])  # type: ignore[var-annotated]
            lists[name] = (nm, remarks)
    usable = {name: nm for name, (nm, _) in lists.items() if nm and len(shape) == 3}
    fitting = {name: nm for name, nm in usable.items() if len(nm) in shape} or usable
    beside = {
        name: nm for name, nm in fitting.items() if _group(name) in (_group(cube_name), cube_name)
    } or fitting
    if len({tuple(nm) for nm in beside.values()}) > 1:
        notes.append(f"The file has several lists of wavelengths ({listed(list(beside))}), so none is used.")
        return None
    if not beside:
        notes += [remark for _, remarks in lists.values() for remark in remarks]
        return None
    name, nm = next(iter(beside.items()))
    if len(nm) not in shape and not options.wavelengths_nm:
        raise InputError(
            f"{path} lists {len(nm)} wavelengths in “{name}”, which fits no axis of its "
            f"{variables[cube_name].size_text} cube. Give the right ones with --wavelengths."
        )
    notes += lists[name][1]
    return nm


def _group(name: str) -> str:
    return re.sub(r"[/.@]?[^/.@]*$", "", name, count=1)


def _band_place(
    path: Path,
    cube: Variable,
    own_nm: list[float] | None,
    options: ReadOptions,
    is_matlab: bool,
    notes: list[str],
) -> int:
    """Return which of the three axes runs over bands."""
    shape = cube.shape
    if cube.band_axis in cube.axes:
        return cube.axes.index(cube.band_axis)
    if options.band_axis is not None:
        if options.band_axis not in BAND_AXES:
            raise InputError(f"The band axis is first, middle or last, not “{options.band_axis}”.")
        notes.append(f"Bands run along the {options.band_axis} axis of {cube.size_text}, as the user said.")
        return BAND_AXES.index(options.band_axis)

    is_own = own_nm is not None and len(own_nm) in shape
    count = len((own_nm if is_own else options.wavelengths_nm) or ())
    by_shape = _evident_band_place(shape, is_matlab)
    places = [place for place in range(3) if shape[place] == count]
    reason = "the only one as long as the list of wavelengths"
    if not count:
        places, reason = by_shape, "judging by its shape"
    elif not places and not by_shape:
        raise InputError(
            f"{path}: {count} wavelengths were given, which fits no axis of its {cube.size_text} cube."
        )
    elif not places:
        return by_shape[0]  # to be refused for its number of bands
    elif not is_own and sorted(shape)[1] >= _SMALLEST_PAGE:
        places = sorted({*places, *by_shape})  # a mistyped list may fit the rows by chance
    if len(places) == 1:
        notes.append(
            f"Bands are taken to run along the {BAND_AXES[places[0]]} axis of {cube.size_text}, {reason}."
        )
        return places[0]
    choices = [(_reading(shape, place), BAND_AXES[place]) for place in places or range(3)]
    raise AmbiguousFileError(
        path, f"Which axis of its {cube.size_text} array runs over bands?", "band_axis", choices
    )


def _evident_band_place(shape: tuple[int, ...], is_matlab: bool) -> list[int]:
    if is_matlab and shape[2] < min(shape[:2]):  # MATLAB's images are rows × columns × bands
        return [2]
    for place, other_end in ((0, 2), (2, 0)):
        is_much_shorter = 2 * shape[place] <= min(shape[1], shape[other_end])
        if is_much_shorter and (shape[place] <= _FEW_BANDS or shape[other_end] > _MANY_BANDS):
            return [place]
    return []


def _reading(shape: tuple[int, ...], place: int) -> str:
    rows, columns = (length for axis, length in enumerate(shape) if axis != place)
    return f"{shape[place]} bands of {rows} rows × {columns} columns"
