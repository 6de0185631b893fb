"""From groups of pieces to a label for every ink pixel."""

from collections.abc import Mapping, Sequence

import numpy as np

from inkprism.analysis.inks.contrast import Contrast
from inkprism.analysis.inks.pieces import Pieces, median
from inkprism.analysis.inks.results import UNASSIGNED
from inkprism.analysis.inks.writing import Writing
from inkprism.core.arrays import Array, Bytes, Floats, Mask
from inkprism.core.progress import Progress

Contrasts = Mapping[tuple[int, int], Contrast]

LINK_TRUST = 0.96  # the correlation assumed between the inks of touching pieces
CROSSING_MARGIN = 0.12  # pixels this near the middle between two inks, which lie at ±1/2, hold both
STRAY_SPREADS = 6
STRAY_DIFFERENCE = 0.15  # root mean square over channels, in units of mean density: about 9°


def label_pixels(
    writing: Writing, groups: Sequence[Array], contrasts: Contrasts, progress: Progress
) -> Bytes:
    """Return each ink pixel's group, counted from 1, or `UNASSIGNED`. A group must beat every other."""
    pieces = writing.pieces
    features = np.hstack([pieces.spectra, pieces.build])
    lead = np.full((len(groups), len(pieces)), np.inf)
    for done, ((first, second), contrast) in enumerate(contrasts.items()):
        progress.report(0.5 * done / len(contrasts), "Labelling the strokes")
        odds = _log_odds(pieces, features, contrast, len(groups[second]) / len(groups[first]))
        lead[first], lead[second] = np.minimum(lead[first], -odds), np.minimum(lead[second], odds)
    winner = lead.argmax(axis=0)
    labels = (winner + 1).astype(np.uint8)[writing.piece]

    # Where inks meet, a piece may hold both, so its pixels are judged one by one.
    meeting = np.zeros(len(pieces), bool)
    meeting[pieces.links[:, np.not_equal(*winner[pieces.links])]] = True
    meeting |= pieces.along_strokes(meeting * 1.0) > 0
    strays = _strays(pieces, groups, winner) & ~meeting
    for (first, second), contrast in contrasts.items():
        halfway = np.abs(features @ contrast.axis - contrast.middle) < 0.5 - 3 * contrast.noise
        meeting |= halfway & ((winner == first) | (winner == second))
    pixels = np.flatnonzero(meeting[writing.piece])
    if len(pixels):
        labels[pixels] = _label_one_by_one(
            writing, pixels, winner, len(groups), contrasts, progress.part(0.5, 1)
        )

    doubtful = strays | ((lead.max(axis=0) < 0.2) & ~meeting)
    labels[doubtful[writing.piece] | (writing.density == 0)] = UNASSIGNED
    return labels


def _log_odds(pieces: Pieces, features: Floats, contrast: Contrast, prior_odds: float) -> Floats:
    """The evidence for the second ink in each piece, passed along the strokes by belief propagation."""
    position = features @ contrast.axis - contrast.middle
    # Halved, because touching pieces share some of their error.
    own = np.clip(position * pieces.precision / contrast.noise**2 / 2, -40, 40)
    senders, receivers = pieces.links.ravel(), pieces.links[::-1].ravel()
    own += np.log(prior_odds) / (1 + np.bincount(receivers, minlength=len(pieces))) ** 2
    belief, messages = own, np.zeros(len(senders))
    for _ in range(6 if contrast.noise > 0.1 else 2):
        heard_back = np.roll(messages, len(messages) // 2)
        messages = 2 * np.arctanh(LINK_TRUST * np.tanh((belief[senders] - heard_back) / 2))
        belief = own + np.bincount(receivers, messages, len(pieces))
    return belief


def _label_one_by_one(
    writing: Writing, pixels: Array, winner: Array, count: int, contrasts: Contrasts, progress: Progress
) -> Bytes:
    neighbours = writing.neighbours_among(pixels)
    density, terms = writing.density[pixels], writing.terms[:, pixels]
    piece_winner = winner[writing.piece[pixels]]
    lead = np.full((count, len(pixels)), np.inf, np.float32)
    for done, ((first, second), contrast) in enumerate(contrasts.items()):
        progress.report(done / len(contrasts), "Labelling the strokes")
        weight = density**2
        total = density * (contrast.axis.astype(np.float32) @ terms) - contrast.middle * weight
        # The fainter the difference, the further it is averaged and the more the piece's verdict counts.
        for _ in range(int(np.clip(300 * contrast.noise**2, 1, 12))):
            total, weight = (_blurred(part, neighbours) for part in (total, weight))
        leaning = min(contrast.noise, 0.3) * (1.0 * (piece_winner == second) - (piece_winner == first))
        position = total / (weight + 1e-12) + leaning
        margin = max(CROSSING_MARGIN - contrast.noise, 0.01)
        lead[first] = np.minimum(lead[first], -position - margin)
        lead[second] = np.minimum(lead[second], position - margin)
    return np.where(lead.max(axis=0) > 0, lead.argmax(axis=0) + 1, UNASSIGNED).astype(np.uint8)


def _blurred(values: Floats, neighbours: Array) -> Floats:
    return (2 * values + np.append(values, np.float32(0)).take(neighbours).sum(axis=0)) / 10


def _strays(pieces: Pieces, groups: Sequence[Array], winner: Array) -> Mask:
    """Pieces that are nothing like the ink that won them, such as dirt or a speck of another colour."""
    strays = np.zeros(len(pieces), bool)
    for index, group in enumerate(groups):
        examples = pieces.spectra[group[:: 1 + len(group) // 500]]
        centre, won = np.median(examples, axis=0), winner == index
        usual = median(np.square(examples - centre).mean(axis=1))
        distance = np.square(pieces.spectra[won] - centre).mean(axis=1) * np.minimum(pieces.precision[won], 1)
        strays[won] = distance > max(STRAY_SPREADS**2 * usual, STRAY_DIFFERENCE**2)
    return strays
