"""Turning handwriting into the vectors that a gallery stores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkprism.analysis.writers.codebook import Codebook, Residuals
from inkprism.analysis.writers.descriptors import Descriptors, describe_outline, describe_path
from inkprism.analysis.writers.samples import Handwriting, Sample
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.analysis.writers.trace import Trace
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cores import on_all_cores
from inkprism.core.progress import Progress

# Stored galleries depend on these values. Lengths are in units of the writing's size.
WHOLE, HALVES, EXCERPT, EXCERPT_HALVES, OUTLINE = 0, slice(1, 3), 3, slice(4, 6), 6
"""The rows of `Encoder.encode`."""

EXCERPT_LENGTH = 260
_STRIP_WIDTH = 12
_INT8_SCALE = 1500


@dataclass(frozen=True, eq=False)
class Encoder:
    """The codebooks of pen paths and of ink outlines, and the size of writing that the latter expects."""

    paths: Codebook
    outlines: Codebook
    usual_size_px: float

    @classmethod
    def learn(cls, samples: Sequence[Sample], progress: Progress) -> "Encoder":
        """Learn both codebooks from the first lines of randomly chosen samples."""
        usual_size_px = float(np.median([sample.size_px for sample in samples]))
        order = np.random.default_rng(0).permutation(len(samples))
        length_each = max(200, THRESHOLDS.codebook_text_length / len(samples))
        totals = np.cumsum([min(samples[index].length, length_each) for index in order])
        chosen = [samples[i] for i in order[: np.searchsorted(totals, THRESHOLDS.codebook_text_length) + 1]]

        def describe(sample: Sample) -> tuple[Descriptors, Descriptors]:
            writing = sample.handwriting().first_rows(length_each)
            return describe_path(writing.trace), describe_outline(writing.ink, usual_size_px)

        paths, outlines = zip(*on_all_cores(describe, chosen, progress, "Learning from"), strict=True)
        return cls(Codebook.learn(paths, progress), Codebook.learn(outlines, progress), usual_size_px)

    def encode(self, writing: Handwriting) -> Array:
        """Encode one piece of writing.

        Parameters
        ----------
        writing
            It must not be blank.

        Returns
        -------
        Array
            Seven int8 VLAD vectors: of the pen path and its two halves; the same of an excerpt from its
            end, with which the gallery tests itself on less text; and of the ink's outline.
        """
        trace, path = writing.trace, describe_path(writing.trace)
        residuals = self.paths.residuals(path)
        everything = np.ones(len(path.chosen), bool)
        excerpt = path.chosen >= len(trace.points) - EXCERPT_LENGTH * trace.size_px
        outline = self.outlines.residuals(describe_outline(writing.ink, self.usual_size_px)).vector()
        parts = [whole_and_halves(trace, path, residuals, part) for part in (everything, excerpt)]
        return np.rint(np.clip(_INT8_SCALE * np.vstack([*parts, outline]), -127, 127)).astype(np.int8)


def whole_and_halves(
    trace: Trace, path: Descriptors, residuals: Residuals, part: Mask | bool = True
) -> Floats:
    """Aggregate a pen path whole, and in two interleaved halves for a split-half reliability.

    Parameters
    ----------
    trace, path, residuals
        The pen path, its descriptors, and their residuals from the codebook.
    part
        Which of the described points to use.

    Returns
    -------
    Floats
        Three VLAD vectors: of all those points, of those in even vertical strips, and of the rest.
    """
    is_even = trace.levelled()[path.chosen, 0] // _STRIP_WIDTH % 2 == 0
    subsets = (np.ones_like(is_even), is_even, ~is_even)
    return np.stack([residuals.vector(np.flatnonzero(subset & part)) for subset in subsets])
