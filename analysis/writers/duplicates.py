"""Recognising the same ink twice: a rescan of a sheet, or a part cut from it."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from inkprism.analysis.writers.encoder import HALVES, WHOLE
from inkprism.analysis.writers.matcher import BLOCK_ROWS, corrected_correlation, cosine_similarities
from inkprism.analysis.writers.measurements import Measurements
from inkprism.analysis.writers.samples import Sample
from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.analysis.writers.trace import Trace
from inkprism.core.arrays import Array


def is_duplicate(vectors: Array, known: Array, measure_layout: Callable[[], float]) -> bool:
    """Return whether two samples are more alike than separate writings by one hand can be.

    Parameters
    ----------
    vectors, known
        Each sample's rows from `Encoder.encode`.
    measure_layout
        Returns their `layout_correlation`. It needs the pictures, so it is called only for a close pair.

    Returns
    -------
    bool
        True if the corrected correlation is far above 1, or the cosine is high and the layouts agree.
    """
    if corrected_correlation(vectors[HALVES], known[None, HALVES])[0] > THRESHOLDS.duplicate_correlation:
        return True
    cosine = cosine_similarities(vectors[None, WHOLE], known[None, WHOLE])[0, 0]
    return bool(
        cosine > THRESHOLDS.layout_check_cosine and measure_layout() > THRESHOLDS.duplicate_layout_correlation
    )


def find_duplicates(
    samples: Sequence[Sample], vectors: Array, first_new: int, measured: Measurements
) -> dict[int, int]:
    """Test each new sample against the earlier one that is nearest to it.

    Parameters
    ----------
    samples, vectors
        All samples, and their rows from `Encoder.encode`.
    first_new
        The index from which they are new.
    measured
        Records or replays the layout checks.

    Returns
    -------
    dict
        The index of each duplicate's original, by the duplicate's index.
    """

    def measure_layout(*pair: int) -> float:
        return measured.number(
            "layout_correlation_{}_{}".format(*pair),
            lambda: layout_correlation(*(samples[index].handwriting().trace for index in pair)),
        )

    originals: dict[int, int] = {}
    for start in range(max(first_new, 1), len(samples), BLOCK_ROWS):
        end = start + BLOCK_ROWS
        for index, row in enumerate(
            cosine_similarities(vectors[start:end, WHOLE], vectors[:end, WHOLE]), start
        ):
            nearest = int(row[:index].argmax())
            if samples[index].length >= THRESHOLDS.least_text_length and is_duplicate(
                vectors[index], vectors[nearest], partial(measure_layout, index, nearest)
            ):
                originals[index] = originals.get(nearest, nearest)
    return originals


def layout_correlation(first: Trace, second: Trace) -> float:
    """Measure how far two writings put their strokes in the same places, at any scale and skew.

    Each becomes a 2-D histogram of its standardised points. Subtracting a vertical moving average removes
    the outline of the text block, which unrelated pages share.

    Parameters
    ----------
    first, second
        The pen paths.

    Returns
    -------
    float
        The cosine of the two filtered histograms: near 1 for two scans of one sheet.
    """
    pair = [trace.levelled() for trace in (first, second)]
    bins = np.clip(5 * pair[0].std(axis=0), 4, 400).astype(int)
    layouts = []
    for points in pair:
        x, y = ((points - points.mean(axis=0)) / (points.std(axis=0) + 1e-6)).T
        counts = np.histogram2d(x, y, bins, [(-2.5, 2.5)] * 2)[0]
        layouts.append(cv2.GaussianBlur(counts - cv2.blur(counts, (1, 9)), (0, 0), 0.7))
    one, other = (layout.ravel() for layout in layouts)
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) or 1))
