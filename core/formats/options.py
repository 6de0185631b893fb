"""What a user can tell a reader, and how a reader asks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from inkprism.core.errors import InputError

_MOST_CHOICES_NAMED = 8


@dataclass(frozen=True)
class ReadOptions:
    """What a file leaves unsaid. An option that does not concern a file is passed over.

    Parameters
    ----------
    wavelengths_nm
        One per stored band, in stored order, for files that lack them.
    variable
        Which array of a MATLAB, HDF5 or NumPy file is the cube.
    band_axis
        Which axis of that array runs over bands: "first", "middle" or "last".
    page
        Which page of a PDF or TIFF to open as a picture, counted from 1.
    data_file
        Which of the files beside an ENVI header holds its pixels.
    raw
        Keep an ENVI scan in counts, although dark and white references lie beside it.
    keep_bad_bands
        Keep the bands that an ENVI header lists as bad.
    whole_folder
        Open the folder of band images that this image belongs to.
    """

    wavelengths_nm: tuple[float, ...] | None = None
    variable: str | None = None
    band_axis: str | None = None
    page: int | None = None
    data_file: str | None = None
    raw: bool = False
    keep_bad_bands: bool = False
    whole_folder: bool = False

    def __post_init__(self) -> None:
        if self.wavelengths_nm is not None:
            object.__setattr__(self, "wavelengths_nm", tuple(map(float, self.wavelengths_nm)))

    def to_record(self) -> dict[str, Any]:
        """Return the options that were set, ready for JSON."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "ReadOptions":
        """Rebuild what `to_record` returned."""
        unknown = sorted(set(record) - {field.name for field in fields(cls)})
        if unknown:
            raise InputError(f"The reading option “{unknown[0]}” needs a newer release of Inkprism.")
        return cls(**record)


class AmbiguousFileError(InputError):
    """A file can be read in several ways, and only its user knows which is right.

    Attributes
    ----------
    question
        What to ask.
    option
        The field of `ReadOptions` that takes the answer.
    choices
        Each possible answer, as (label, value).
    """

    def __init__(self, path: Path, question: str, option: str, choices: Sequence[tuple[str, Any]]) -> None:
        super().__init__(path, question, option, choices)
        self.path = path
        self.question = question
        self.option = option
        self.choices = tuple(choices)

    def __str__(self) -> str:
        flag = "--" + self.option.replace("_", "-")
        answers = [f"{flag} {value} for {label}" for label, value in self.choices[:_MOST_CHOICES_NAMED]]
        more = "; and so on" if len(self.choices) > len(answers) else ""
        return f"{self.path}: {self.question} Add {'; '.join(answers)}{more}."


def chosen_page(path: Path, pages: int, options: ReadOptions) -> int:
    """Return the index of the page to open, asking where there are several."""
    if options.page is None and pages > 1:
        choices = [(f"page {page}", page) for page in range(1, pages + 1)]
        raise AmbiguousFileError(path, f"Which of its {pages} pages should be opened?", "page", choices)
    page = 1 if options.page is None else options.page
    if not 1 <= page <= pages:
        raise InputError(f"{path} has no page {page}; its last is page {pages}.")
    return page - 1
