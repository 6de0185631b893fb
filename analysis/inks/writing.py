"""The writing as samples: short pieces of stroke, each with the shape of its absorption spectrum."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.inks.pieces import Pieces
from inkprism.analysis.inks.strokes import Strokes
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import ALL, Cube
from inkprism.core.progress import Progress

FEWEST_BANDS = 3
MOST_CHANNELS = 20  # neighbouring bands are averaged down to this many: dyes have broad peaks
SMALLEST_CELL_PX = 8
CELL_WIDTHS = 2.0
DARKEST = 0.1  # added to transmittance before its logarithm, so that noise near black stays small
PAPER_SAMPLES_PER_SIDE = 4
MOST_MISSING = 0.2  # a band that lacks more than this share of its ink or paper samples is left out


@dataclass(frozen=True, eq=False)
class Writing:
    """The ink pixels of a page and the pieces that they form.

    Parameters
    ----------
    rows, columns
        Of each pixel, on the page.
    piece
        The piece of each pixel.
    density
        Each pixel's mean optical density; 0 if it holds no usable data.
    terms
        (term, pixel): density in each channel, then build. A piece is their density-weighted mean.
    stored
        (band, pixel): the cube's stored numbers.
    paper
        (band, piece): the paper beside each piece in the cube's units, or a flat stand-in if it is masked.
    bands
        Those that hold enough data to use.
    """

    pieces: Pieces
    rows: Array
    columns: Array
    piece: Array
    density: Floats
    terms: Floats
    stored: Array
    paper: Floats
    bands: Array
    cell_px: int

    def neighbours_among(self, pixels: Array) -> Array:
        """Return (8, pixel): the place in `pixels` of each of their neighbours, or -1."""
        rows, columns = self.rows[pixels], self.columns[pixels]
        stride = int(columns.max()) + 3
        at = (rows - rows.min() + 1).astype(np.intp) * stride + columns + 1
        place = np.full(at.max() + stride + 2, -1, np.int32)
        place[at] = np.arange(len(at))
        onward = np.array([1, stride, stride + 1, stride - 1])
        return np.stack([place.take(at + move) for move in (*onward, *-onward)])


def read_writing(cube: Cube, strokes: Strokes, progress: Progress, bands: Array | None = None) -> Writing:
    """Measure strokes, of which there must be some, in the given `bands` or else in all that are usable."""
    cell_px = max(SMALLEST_CELL_PX, round(CELL_WIDTHS * strokes.width_px))
    rows, columns = np.divmod(np.flatnonzero(strokes.ink).astype(np.int32), np.int32(strokes.ink.shape[1]))
    piece, count, links = _cut(rows, columns, cell_px)
    size = np.bincount(piece, minlength=count)
    cells = np.zeros((2, count), np.intp)
    cells[:, piece] = rows // cell_px, columns // cell_px
    paper_at = _paper_samples(strokes, cells, cell_px)
    fringe_at, fringe_piece = _fringe(strokes, rows, columns, piece)
    places = (rows, columns), fringe_at, paper_at
    stored, stored_fringe, stored_paper = _gather(cube, strokes.window, places, progress.part(0, 0.5))

    has_paper = stored_paper.size > 0
    progress.report(0.5, "Measuring the paper")
    some_ink = cube.values(stored[:, :: 1 + len(rows) // 20_000])
    if has_paper:
        paper_values = cube.values(stored_paper)
        paper = _paper_beside(paper_values, paper_at, cells, cell_px)
    else:
        stand_in = 2 * np.percentile(np.nan_to_num(some_ink), 99)
        paper = paper_values = np.full((cube.bands, count), stand_in or np.nan, np.float32)
    if bands is None:
        bands = _usable_bands(some_ink, paper_values)

    channels = channels_of(bands)
    terms = np.empty((len(channels) + 5, len(rows)), np.float32)
    taken = np.empty((len(channels), count))
    area = size + np.bincount(fringe_piece, minlength=count)
    for index, channel in enumerate(channels):
        progress.report(0.6 + 0.2 * index / len(channels), "Measuring the strokes")
        light = cube.values(stored[channel]).sum(axis=0)
        white = paper[channel].sum(axis=0)
        terms[index] = density_of(light / white[piece])
        fringe_light = cube.values(stored_fringe[channel]).sum(axis=0)
        returned = np.bincount(piece, light, count) + np.bincount(fringe_piece, fringe_light, count)
        taken[index] = area - returned / white
    density = np.fmax(terms[: len(channels)].sum(axis=0) / max(1, len(channels)), 0)
    terms[:, density == 0] = 0
    terms[len(channels) :] = _build(strokes, rows, columns, density)

    progress.report(0.85, "Measuring the strokes")
    rows, columns = rows + strokes.window[0].start, columns + strokes.window[1].start
    # Bands that are out of register run out of picture at the border.
    doubtful = (density == 0) | (rows % (cube.rows - 1 or 1) == 0) | (columns % (cube.columns - 1 or 1) == 0)
    sound = (size >= 0.4 * cell_px * min(strokes.width_px, 0.5 * cell_px) * 0.6) & (
        np.bincount(piece, doubtful, count) < 0.1 * size
    )
    pieces = _pieces(terms, taken, density, piece, sound, links, has_paper)
    return Writing(pieces, rows, columns, piece, density, terms, stored, paper, bands, cell_px)


def obstacle(writing: Writing, fewest_pieces: int) -> str:
    """Return why some writing cannot be examined, or nothing if it can."""
    if len(writing.stored) < FEWEST_BANDS:
        return f"there are fewer than {FEWEST_BANDS} bands to tell inks apart by"
    if len(writing.bands) < FEWEST_BANDS:
        return "too many bands are clipped or hold no data"
    if np.count_nonzero(writing.pieces.sound) < fewest_pieces:
        return "there is too little writing to measure"
    return ""


def channels_of(bands: Array) -> list[Array]:
    """Return the runs of bands that are averaged together."""
    bands_each = -(-len(bands) // MOST_CHANNELS)
    return np.array_split(bands, len(bands) // bands_each) if len(bands) else []


def density_of(transmittance: Floats) -> Floats:
    """Return optical density, levelling off towards black."""
    return np.log(np.float32(1 + DARKEST) / (np.maximum(transmittance, 0) + np.float32(DARKEST)))


def _cut(rows: Array, columns: Array, cell_px: int) -> tuple[Array, int, Array]:
    """Each pixel's piece, their number and their links. A gap is opened between the cells of a grid."""
    at = rows + rows // cell_px, columns + columns // cell_px
    spaced = np.zeros((at[0].max() + 3, at[1].max() + 3), np.uint8)
    spaced[at] = 1
    labels, numbers = cv2.connectedComponents(spaced)
    codes = []
    for picture in numbers, numbers.T:
        after = picture[cell_px + 1 :: cell_px + 1]
        before = picture[cell_px - 1 :: cell_px + 1][: len(after)]
        gap, along = np.nonzero(before)
        for move in -1, 0, 1:
            first, second = before[gap, along].astype(np.intp), after[gap, along + move]
            codes.append((first * labels + second)[second > 0])
    links = np.stack(np.divmod(np.unique(np.concatenate(codes)), labels)) - 1
    return numbers[at].astype(np.intp) - 1, labels - 1, links


def _fringe(strokes: Strokes, rows: Array, columns: Array, piece: Array) -> tuple[tuple[Array, Array], Array]:
    """The rows and columns of the pixels that blur spreads the strokes over, and the piece of each."""
    if not strokes.bare.any():
        return (rows[:0], columns[:0]), piece[:0]
    around = np.ones((3, 3) if strokes.width_px < 5 else (5, 5), np.uint8)
    fringe = np.flatnonzero(cv2.dilate(strokes.ink.view(np.uint8), around).view(bool) & ~strokes.ink)
    owner = np.zeros(strokes.ink.shape, np.float32)
    owner[rows, columns] = piece
    return np.divmod(fringe, strokes.ink.shape[1]), cv2.dilate(owner, around).take(fringe).astype(np.intp)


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
    return [density**2, curvature, across, along, outward]


def _pieces(
    terms: Floats, taken: Floats, density: Floats, piece: Array, sound: Mask, links: Array, has_paper: bool
) -> Pieces:
    channels, count = taken.shape
    weight = np.maximum(np.bincount(piece, density**2, count), 1e-9)
    means = np.stack([np.bincount(piece, term * density, count) / weight for term in terms], axis=1)
    some = np.flatnonzero(sound[piece])
    some = some[:: 1 + len(some) // 20_000]
    residuals = terms[:, some].T - density[some, None] * means[piece[some]]
    scatter = residuals.T @ residuals / max(1, len(some))
    scatter /= np.median(weight[sound]) if sound.any() else 1
    spectra, build = means[:, :channels], means[:, channels:]
    whole = _as_deep_as(spectra, build[:, :1], taken.T) if has_paper and channels else spectra
    return Pieces(spectra, whole, build, weight, sound, links, scatter, has_paper)


def _as_deep_as(spectra: Floats, density: Floats, taken: Floats) -> Floats:
    """The spectra that the pieces would have if the light `taken` were all taken at their own density."""
    share = ((1 + DARKEST) * -np.expm1(-spectra * density)).mean(axis=1, keepdims=True)
    whole = density_of(1 - taken * share / np.maximum(taken.mean(axis=1, keepdims=True), 1e-9))
    whole /= np.maximum(whole.mean(axis=1, keepdims=True), 1e-9)
    return np.where(np.isfinite(whole), whole, spectra)
