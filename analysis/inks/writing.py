"""The writing as samples: short pieces of stroke, each with the shape of its absorption spectrum."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.inks.strokes import Strokes
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import ALL, Cube
from inkprism.core.progress import Progress

MOST_CHANNELS = 20  # neighbouring bands are averaged down to this many: dyes have broad peaks
SMALLEST_CELL_PX = 8
CELL_WIDTHS = 2.0
DARKEST = 0.1  # added to transmittance before its logarithm, so that noise near black stays small
PAPER_SAMPLES_PER_SIDE = 4
MOST_MISSING = 0.2  # a band that lacks more than this share of its ink or paper samples is left out


@dataclass(frozen=True, eq=False)
class Pieces:
    """Runs of stroke about twice as long as they are wide. These are the statistical samples.

    Parameters
    ----------
    spectra
        (piece, channel): optical density over its mean, so that thickness largely cancels.
    build
        (piece, measure): thickness and profile, which colour a spectrum without being ink.
    weight
        How precisely each was measured: its pixels' summed squared density.
    sound
        Whether each is whole and clean enough to draw conclusions from.
    links
        (2, link): pairs of pieces that touch.
    scatter
        The covariance of spectra and build among the pixels of one piece, at unit weight.
    """

    spectra: Floats
    build: Floats
    weight: Floats
    sound: Mask
    links: Array
    scatter: Floats

    def __len__(self) -> int:
        return len(self.weight)


@dataclass(frozen=True, eq=False)
class Writing:
    """The ink pixels of a page and the pieces that they form.

    Parameters
    ----------
    rows, columns
        Of each pixel, on the page.
    piece
        The piece of each pixel.
    neighbours
        (8, pixel): the index of each touching ink pixel, or -1.
    density
        Each pixel's mean optical density; 0 if it holds no usable data.
    terms
        (term, pixel): density in each channel, then build. A piece is their density-weighted mean.
    stored
        (band, pixel): the cube's stored numbers.
    paper
        (band, piece): the paper beside each piece in the cube's units, or a flat stand-in if it is masked.
    has_paper
        Whether `paper` was measured.
    bands
        Those that hold enough data to use.
    """

    pieces: Pieces
    rows: Array
    columns: Array
    piece: Array
    neighbours: Array
    density: Floats
    terms: Floats
    stored: Array
    paper: Floats
    has_paper: bool
    bands: Array
    cell_px: int


def read_writing(cube: Cube, strokes: Strokes, progress: Progress) -> Writing:
    """Measure the strokes, of which there must be some, against the paper beside them."""
    cell_px = max(SMALLEST_CELL_PX, round(CELL_WIDTHS * strokes.width_px))
    rows, columns = np.divmod(np.flatnonzero(strokes.ink).astype(np.int32), np.int32(strokes.ink.shape[1]))
    piece, count = _cut(rows, columns, cell_px)
    size = np.bincount(piece, minlength=count)
    cells = np.zeros((2, count), np.intp)
    cells[:, piece] = rows // cell_px, columns // cell_px
    paper_at = _paper_samples(strokes, cells, cell_px)
    stored, stored_paper = _gather(cube, strokes.window, ((rows, columns), paper_at), progress.part(0, 0.5))

    has_paper = stored_paper.size > 0
    progress.report(0.5, "Measuring the paper")
    some_ink = cube.values(stored[:, :: 1 + len(rows) // 20_000])
    if has_paper:
        paper_values = cube.values(stored_paper)
        paper = _paper_beside(paper_values, paper_at, cells, cell_px)
        bands = _usable_bands(some_ink, paper_values)
    else:
        white = 2 * np.percentile(np.nan_to_num(some_ink), 99)
        paper = np.full((cube.bands, count), white or np.nan, np.float32)
        bands = _usable_bands(some_ink, paper)

    channels = channels_of(bands)
    terms = np.empty((len(channels) + 6, len(rows)), np.float32)
    for index, channel in enumerate(channels):
        progress.report(0.6 + 0.2 * index / len(channels), "Measuring the strokes")
        light = cube.values(stored[channel]).sum(axis=0)
        terms[index] = density_of(light / paper[channel].sum(axis=0)[piece])
    density = np.fmax(terms[: len(channels)].sum(axis=0) / max(1, len(channels)), 0)
    terms[:, density == 0] = 0
    terms[len(channels) :] = _build(strokes, rows, columns, density)

    progress.report(0.85, "Measuring the strokes")
    neighbours = _neighbours(rows, columns, strokes.ink.shape)
    rows, columns = rows + strokes.window[0].start, columns + strokes.window[1].start
    # Bands that are out of register run out of picture at the border.
    doubtful = (density == 0) | (rows % (cube.rows - 1 or 1) == 0) | (columns % (cube.columns - 1 or 1) == 0)
    sound = (size >= 0.4 * cell_px * min(strokes.width_px, 0.5 * cell_px) * 0.6) & (
        np.bincount(piece, doubtful, count) < 0.1 * size
    )
    pieces = _pieces(terms, len(channels), density, piece, sound, neighbours)
    return Writing(
        pieces, rows, columns, piece, neighbours, density, terms, stored, paper, has_paper, bands, cell_px
    )


def channels_of(bands: Array) -> list[Array]:
    """Return the runs of bands that are averaged together."""
    bands_each = -(-len(bands) // MOST_CHANNELS)
    return np.array_split(bands, len(bands) // bands_each) if len(bands) else []


def density_of(transmittance: Floats) -> Floats:
    """Return optical density, levelling off towards black."""
    return np.log(np.float32(1 + DARKEST) / (np.maximum(transmittance, 0) + np.float32(DARKEST)))


def _cut(rows: Array, columns: Array, cell_px: int) -> tuple[Array, int]:
    """Number the connected ink within each cell of a grid, by opening a gap between the cells."""
    at = rows + rows // cell_px, columns + columns // cell_px
    spaced = np.zeros((at[0].max() + 1, at[1].max() + 1), np.uint8)
    spaced[at] = 1
    count, numbers = cv2.connectedComponents(spaced)
    return numbers[at].astype(np.intp) - 1, count - 1


def _paper_samples(strokes: Strokes, cells: Array, cell_px: int) -> tuple[Array, Array]:
    """Rows and columns of a lattice of clean paper near the writing."""
    step = cell_px // PAPER_SAMPLES_PER_SIDE
    near = np.zeros([side // cell_px + 1 for side in strokes.ink.shape], np.uint8)
    near[*cells] = 1
    rows, columns = (step * index for index in np.nonzero(strokes.bare[::step, ::step]))
    wanted = cv2.dilate(near, np.ones((5, 5), np.uint8))[rows // cell_px, columns // cell_px] > 0
    return rows[wanted], columns[wanted]


def _gather(
    cube: Cube, window: tuple[slice, slice], places: tuple[tuple[Array, Array], ...], progress: Progress
) -> list[Array]:
    """The stored numbers, as (band, pixel), at each list of places, from one pass over the file."""
    gathered = [np.empty((cube.bands, len(rows)), cube.source.dtype) for rows, _ in places]
    top, bottom = window[0].start, window[0].stop
    for block in cube.row_blocks(top, bottom):
        progress.report((block.start - top) / (bottom - top), "Reading spectra")
        stored = cube.stored(ALL, block, window[1])
        for (rows, columns), found in zip(places, gathered, strict=True):
            part = slice(*np.searchsorted(rows, (block.start - top, block.stop - top)))
            at = (rows[part] - (block.start - top)).astype(np.intp) * stored.shape[2] + columns[part]
            for band, picture in enumerate(stored):
                found[band, part] = picture.take(at)
    return gathered


def _paper_beside(values: Floats, at: tuple[Array, Array], cells: Array, cell_px: int) -> Floats:
    """Average the paper samples around each piece; NaN where there are none."""
    cell_at = at[0] // cell_px, at[1] // cell_px
    shape = tuple(max(a.max(), b.max()) + 1 for a, b in zip(cell_at, cells, strict=True))
    flat = np.ravel_multi_index(cell_at, shape)
    # The long, low tail reaches paper from inside a blot.
    kernel = np.exp(-0.5 * (np.arange(-4, 5, dtype=np.float32) / 1.2) ** 2)

    def around(samples: Array) -> Floats:
        sums = np.bincount(flat, samples, shape[0] * shape[1]).reshape(shape).astype(np.float32)
        return cv2.sepFilter2D(sums, -1, kernel, kernel, borderType=cv2.BORDER_CONSTANT)[*cells]

    everywhere = around(np.ones(len(flat)))
    paper = np.full((len(values), cells.shape[1]), np.nan, np.float32)
    for band, samples in zip(paper, values, strict=True):
        known = np.isfinite(samples)
        total, number = (
            (around(samples), everywhere)
            if known.all()
            else (around(np.where(known, samples, 0)), around(known))
        )
        # Where much of the paper is clipped, the rest is its darker part.
        np.divide(total, number, out=band, where=(number > 0.8 * everywhere) & (total > 0))
    return paper


def _usable_bands(ink: Floats, paper: Floats) -> Array:
    paper = paper[:, :: 1 + paper.shape[1] // 20_000]
    missing = np.maximum(np.isnan(ink).mean(axis=1), (~(paper > 0)).mean(axis=1))
    usable = missing <= missing.min() + MOST_MISSING
    return np.flatnonzero(usable & (missing < 1))


def _build(strokes: Strokes, rows: Array, columns: Array, density: Floats) -> list[Floats]:
    """What changes a pixel's spectrum within one ink.

    Thickness does. Bands that are shifted or magnified add a share of the slope of the picture, and bands
    that are out of focus a share of its curvature.
    """
    step = max(1, round(strokes.width_px / 4))
    padded = cv2.copyMakeBorder(strokes.contrast, step, step, step, step, cv2.BORDER_REPLICATE)
    stride = padded.shape[1]
    at = (rows + step).astype(np.intp) * stride + columns + step
    here, left, right, up, down = (padded.take(at + step * move) for move in (0, -1, 1, -stride, stride))
    gain = density / np.maximum(here * (1 - 0.7 * np.minimum(here, 1)), 0.05)
    across, along = gain * (right - left), gain * (down - up)
    height, width = strokes.ink.shape
    outward = (across * (columns - width / 2) + along * (rows - height / 2)) / max(height, width)
    curvature = gain * (left + right + up + down - 4 * here)
    return [density**2, density**3, curvature, across, along, outward]


def _neighbours(rows: Array, columns: Array, shape: tuple[int, ...]) -> Array:
    stride = shape[1] + 2
    at = (rows + 1).astype(np.intp) * stride + columns + 1
    index = np.full((shape[0] + 2) * stride, -1, np.int32)
    index[at] = np.arange(len(at))
    onward = np.array([1, stride, stride + 1, stride - 1])
    return np.stack([index.take(at + move) for move in (*onward, *-onward)])


def _pieces(
    terms: Floats, channels: int, density: Floats, piece: Array, sound: Mask, neighbours: Array
) -> Pieces:
    count = len(sound)
    weight = np.maximum(np.bincount(piece, density**2, count), 1e-9)
    means = np.stack([np.bincount(piece, term * density, count) / weight for term in terms], axis=1)
    some = np.flatnonzero(sound[piece])
    some = some[:: 1 + len(some) // 20_000]
    residuals = terms[:, some].T - density[some, None] * means[piece[some]]
    scatter = residuals.T @ residuals / max(1, len(some))

    codes = []
    for neighbour in neighbours[:4]:
        other = piece[neighbour]
        touching = np.flatnonzero((neighbour >= 0) & (other != piece))
        first, second = piece[touching], other[touching]
        codes.append(np.minimum(first, second) * count + np.maximum(first, second))
    links = np.stack(np.divmod(np.unique(np.concatenate(codes)), count))
    return Pieces(means[:, :channels], means[:, channels:], weight, sound, links, scatter)
