"""From groups of pieces to a label for every ink pixel."""

from collections.abc import Mapping

import numpy as np

from inkprism.analysis.inks.contrast import Contrast, along_strokes
from inkprism.analysis.inks.results import UNASSIGNED
from inkprism.analysis.inks.writing import Writing
from inkprism.core.arrays import Array, Bytes, Floats
from inkprism.core.progress import Progress

Contrasts = Mapping[tuple[int, int], Contrast]


def label_pixels(writing: Writing, count: int, contrasts: Contrasts, progress: Progress) -> Bytes:
    """Return 1 to `count` for each ink pixel, or `UNASSIGNED`. An ink must beat every other to win a pixel."""
    lead = np.full((count, len(writing.piece)), np.inf, np.float32)
    for done, ((first, second), contrast) in enumerate(contrasts.items()):
        progress.report(done / len(contrasts), "Labelling the strokes")
        position = _position(writing, contrast)
        np.minimum(lead[first], -position, out=lead[first])
        np.minimum(lead[second], position, out=lead[second])
    labels = (lead.argmax(axis=0) + 1).astype(np.uint8)
    labels[(lead.max(axis=0) < 0.02) | (writing.density == 0)] = UNASSIGNED
    return labels


def _position(writing: Writing, contrast: Contrast) -> Floats:
    weight = writing.density**2
    total = writing.density * (contrast.axis.astype(np.float32) @ writing.terms) - contrast.middle * weight
    for _ in range(int(np.clip(400 / max(contrast.strength, 1) ** 2, 2, 30))):
        total, weight = (_spread(part, writing.neighbours) for part in (total, weight))
    return total / (weight + 1e-12)


def _spread(values: Floats, neighbours: Array) -> Floats:
    around = np.append(values, 0).take(neighbours).sum(axis=0)
    return (values + around) / (1 + (neighbours >= 0).sum(axis=0))
