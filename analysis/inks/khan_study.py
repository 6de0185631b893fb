"""The experiments of Khan, Shafait and Mian: spliced ink pairs, their accuracy, and band selection.

Z. Khan, F. Shafait and A. Mian, "Hyperspectral Imaging for Ink Mismatch Detection", ICDAR 2013.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from inkprism.analysis.inks.khan import cluster, unit_spectra
from inkprism.core.arrays import Array, Floats
from inkprism.core.colour import encode_srgb, true_colour_weights

SUB_RANGES_NM = {"low-visible": (400, 500), "mid-visible": (510, 590), "high-visible": (600, 720)}


@dataclass(frozen=True, eq=False)
class InkPair:
    """The (pixel, band) spectra of a line written in two inks, and whether each pixel is of the second."""

    spectra: Floats
    is_second: Array


@dataclass(frozen=True)
class Fold:
    """The bands chosen without one pair, the most important first, and their accuracy on that pair."""

    bands: tuple[int, ...]
    accuracy: float


def splice(first: Floats, second: Floats) -> InkPair:
    """Join the first half of one ink's (pixel, band) spectra to the last half of another's."""
    left, right = first[: len(first) // 2], second[len(second) // 2 :]
    return InkPair(np.vstack([left, right]), np.arange(len(left) + len(right)) >= len(left))


def spliced_pairs(inks: Mapping[str, Floats]) -> dict[tuple[str, str], InkPair]:
    """Splice every two of some inks; five inks give the paper's ten pairs."""
    return {(one, other): splice(inks[one], inks[other]) for one, other in combinations(inks, 2)}


def accuracy(is_second: Array, labels: Array) -> float:
    """Score a clustering by intersection over union, ``TP / (TP + FP + FN)``.

    Parameters
    ----------
    is_second
        Whether each pixel is truly of the second ink.
    labels
        Each pixel's cluster, 1 or 2.

    Returns
    -------
    float
        The mean over both inks, with clusters matched to inks the better way round.
    """

    def overlap(truth: Array, found: Array) -> float:
        return int(np.sum(truth & found)) / max(int(np.sum(truth | found)), 1)

    return max(
        (overlap(is_second, labels == two) + overlap(~is_second, labels == one)) / 2
        for one, two in ((1, 2), (2, 1))
    )


def band_accuracy(pair: InkPair, bands: Sequence[int] | slice = slice(None)) -> float:
    """Cluster a pair by some bands of its unit spectra, and return the accuracy."""
    return accuracy(pair.is_second, cluster(unit_spectra(pair.spectra)[:, bands], starts=3))


def sub_range_accuracies(pair: InkPair, wavelengths_nm: Sequence[float]) -> dict[str, float]:
    """Return the accuracy within each of `SUB_RANGES_NM` that the bands reach."""
    ranges = {
        name: [band for band, nm in enumerate(wavelengths_nm) if low <= nm <= high]
        for name, (low, high) in SUB_RANGES_NM.items()
    }
    return {name: band_accuracy(pair, bands) for name, bands in ranges.items() if bands}


def rgb_accuracy(pair: InkPair, wavelengths_nm: Sequence[float]) -> float:
    """Return the accuracy on 8-bit sRGB rendered from reflectance, which stands in for a flatbed scan."""
    rgb = encode_srgb(np.nan_to_num(pair.spectra) @ true_colour_weights(wavelengths_nm).T)
    return band_accuracy(InkPair(rgb.astype(np.float32), pair.is_second))


def select_bands(pairs: Sequence[InkPair]) -> tuple[int, ...]:
    """Select bands by sequential forward selection, until no band raises the mean `band_accuracy`.

    Parameters
    ----------
    pairs
        The training pairs.

    Returns
    -------
    tuple of int
        Band indices, in the order chosen.
    """
    chosen: list[int] = []
    best = 0.0
    while unused := [band for band in range(pairs[0].spectra.shape[1]) if band not in chosen]:
        scores = [np.mean([band_accuracy(pair, [*chosen, band]) for pair in pairs]) for band in unused]
        if max(scores) <= best:
            break
        best = float(max(scores))
        chosen.append(unused[int(np.argmax(scores))])
    return tuple(chosen)


def leave_one_pair_out(pairs: Sequence[InkPair]) -> list[Fold]:
    """Cross-validate `select_bands`: select on all pairs but one, and test on that one.

    Parameters
    ----------
    pairs
        Two or more.

    Returns
    -------
    list of Fold
        One for each pair left out, in order.
    """
    selections = [select_bands([other for other in pairs if other is not pair]) for pair in pairs]
    return [Fold(bands, band_accuracy(pair, bands)) for pair, bands in zip(pairs, selections, strict=True)]
