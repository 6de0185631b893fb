"""What a report says of each method: its name, and its limits with the error rates in the manual."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Method:
    """`limits` were measured with the variant called `measured`."""

    title: str
    limits: str
    measured: str = "default"

    def limits_of(self, record: dict[str, Any]) -> str:
        """Return the limits and error rates that go with a result's record."""
        given = record["provenance"]["parameters"]
        parts = [self.limits, record.get("error_rates", "")]
        if given.get("method", self.measured) != self.measured or given.get("inks") or given.get("marks"):
            parts.append("Those figures are for the default method, which was not used here.")
        return " ".join(filter(None, parts))


_INK_LIMITS = (
    "Different inks can respond alike over the range examined, and fading or stains can change one ink. "
    "A difference says nothing of intent or date."
)
INKS = Method(
    "Counting and labelling inks",
    f"{_INK_LIMITS} On modelled scenes, one ink was called several in 0 of 360, and faint differences were "
    "often missed. Only two real samples were tested.",
    "whitened",
)
ENTRIES = Method(
    "Comparison of two entries",
    f"{_INK_LIMITS} On modelled entries, one ink was distinguished from itself in 0 of 1,583 pairs; clear "
    "differences were missed in 2 of 898, and faint ones in 718 of 907.",
)
PAGES = Method(
    "Comparison of pages",
    f"{_INK_LIMITS} Only each page's commonest ink is compared, and it may be print. The paper threshold "
    "follows from the calibration's tolerance; its error rate has not been measured.",
)
MASK = Method(
    "Text mask",
    "On 48 degraded real pages, the mask's mean F-measure was 90.9.",
)
MAP = Method(
    "Spectral map",
    "A map is an aid to the eye. It is stretched to full contrast, and has no error rate.",
)
VIEW = Method(
    "View",
    "The picture is shown for illustration, with its contrast adjusted.",
)
SHOW_THROUGH = Method(
    "Removal of show-through",
    "The pictures are processed. Strokes can be weakened where both sides have ink; nothing is filled in. "
    "On six real sheets, wanted strokes away from crossings kept at least 99% of their contrast.",
    "leak",
)
WRITER_SEARCH = Method(
    "Search among known writers",
    "A score is a lead for an examiner, not a probability of authorship. Disguise, imitation and age were "
    "not tested. On real handwriting, up to 6% of absent writers were named as candidates.",
)
CODE = Method(
    "Check of a printed code",
    "The result holds for the enrolled printer, paper and camera only.",
)
WRITER_PAIR = Method("Comparison of two writings", WRITER_SEARCH.limits)
