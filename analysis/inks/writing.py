"""Measuring the writing: cutting strokes into segments, each with its normalised absorption spectrum."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.inks.paper import local_paper, paper_sample_points
from inkprism.analysis.inks.stroke_segments import Segments
from inkprism.analysis.inks.strokes import Strokes
from inkprism.analysis.inks.thresholds import THRESHOLDS
from inkprism.core.arrays import Array, Floats, Mask
from inkprism.core.cube import ALL, Cube
from inkprism.core.progress import Progress

_COVARIATES = 5
_SAMPLE_PIXELS = 20_000


@dataclass(frozen=True, eq=False)
class Writing:
    """The ink pixels of a page and the segments that they form.

    Parameters
    ----------
    rows, columns
        Of each pixel, on the page.
    segment_of
        The index of each pixel's segment.
    density
        Each pixel's optical density, averaged over channels; 0 if it holds no usable data.
    features
        (feature, pixel): density in each channel, then the covariates times the mean density.
    stored
        (band, pixel): the cube's stored numbers.
    paper
        (band, segment): the paper beside each segment in the cube's units, or a constant if it is masked.
    bands
        Those that hold enough data to use.
    cell_px
        The side of the grid cells that cut the strokes into segments.
    """

    segments: Segments
    rows: Array
    columns: Array
    segment_of: Array
    density: Floats
    features: Floats
    stored: Array
    paper: Floats
    bands: Array
    cell_px: int

    def pixels_of(self, group: Array) -> Mask:
        """Return which pixels belong to the segments whose indices are in `group`."""
        return np.isin(self.segment_of, group)

    def segments_under(self, selected: Mask) -> Array:
        """Return the indices of the usable segments that have enough of their pixels in `selected`."""
        overlap = np.bincount(self.segment_of, selected) / np.bincount(self.segment_of)
        return np.flatnonzero(self.segments.usable & (overlap > THRESHOLDS.segment_overlap_fraction))

    def neighbours_among(self, pixels: Array) -> Array:
        """Return (8, pixel): the position in `pixels` of each of their eight neighbours, or -1."""
        rows, columns = self.rows[pixels], self.columns[pixels]
        stride = int(columns.max()) + 3
        flat = (rows - rows.min() + 1).astype(np.intp) * stride + columns + 1
        position = np.full(flat.max() + stride + 2, -1, np.int32)
        position[flat] = np.arange(len(flat))
        offsets = np.array([1, stride, stride + 1, stride - 1])
        return np.stack([position.take(flat + offset) for offset in (*offsets, *-offsets)])


def read_writing(cube: Cube, strokes: Strokes, progress: Progress, bands: Array | None = None) -> Writing:
    """Cut strokes into segments on a square grid, and measure each against the paper beside it.

    By the Beer–Lambert law, a pixel's optical density ``D_c`` in channel ``c`` is proportional to the
    amount of ink, for which its mean ``d`` over channels stands. A segment's spectrum is the least
    squares slope over its pixels, ``x_c = sum(D_c d) / sum(d^2)``, and so has a mean of 1.

    Parameters
    ----------
    cube
        The document.
    strokes
        From `find_strokes`. There must be some ink.
    bands
        The indices of the bands to use; by default, all that hold enough data.

    Returns
    -------
    Writing
    """
    cell_px = max(THRESHOLDS.min_cell_px, round(THRESHOLDS.cell_stroke_widths * strokes.width_px))
    rows, columns = np.divmod(np.flatnonzero(strokes.ink).astype(np.int32), np.int32(strokes.ink.shape[1]))
    segment_of, count, adjacent = _cut_into_segments(rows, columns, cell_px)
    size_px = np.bincount(segment_of, minlength=count)
    cells = np.zeros((2, count), np.intp)
    cells[:, segment_of] = rows // cell_px, columns // cell_px
    paper_points = paper_sample_points(strokes.clean_paper, cells, cell_px)
    fringe_points, fringe_segment_of = _fringe(strokes, rows, columns, segment_of)
    points = (rows, columns), fringe_points, paper_points
    stored, stored_fringe, stored_paper = _read_points(cube, strokes.window, points, progress.part(0, 0.5))

    has_paper = stored_paper.size > 0
    progress.report(0.5, "Measuring the paper")
    ink_sample = cube.values(stored[:, :: 1 + len(rows) // _SAMPLE_PIXELS])
    if has_paper:
        paper_values = cube.values(stored_paper)
        paper = local_paper(paper_values, paper_points, cells, cell_px)
    else:
        assumed_white = 2 * np.percentile(np.nan_to_num(ink_sample), 99)
        paper = paper_values = np.full((cube.bands, count), assumed_white or np.nan, np.float32)
    if bands is None:
        bands = _usable_bands(ink_sample, paper_values)

    channels = channels_of(bands)
    features = np.empty((len(channels) + _COVARIATES, len(rows)), np.float32)
    absorbed = np.empty((len(channels), count))  # in pixels' worth of the paper's light
    area_px = size_px + np.bincount(fringe_segment_of, minlength=count)
    for index, channel in enumerate(channels):
        progress.report(0.6 + 0.2 * index / len(channels), "Measuring the strokes")
        light = cube.values(stored[channel]).sum(axis=0)
        white = paper[channel].sum(axis=0)
        features[index] = optical_density(light / white[segment_of])
        fringe_light = cube.values(stored_fringe[channel]).sum(axis=0)
        reflected = np.bincount(segment_of, light, count) + np.bincount(
            fringe_segment_of, fringe_light, count
        )
        absorbed[index] = area_px - reflected / white
    density = np.fmax(features[: len(channels)].sum(axis=0) / max(1, len(channels)), 0)
    features[:, density == 0] = 0
    features[len(channels) :] = _covariates(strokes, rows, columns, density)

    progress.report(0.85, "Measuring the strokes")
    rows, columns = rows + strokes.window[0].start, columns + strokes.window[1].start
    # Bands that are out of register run out of picture at the border.
    on_border = (rows % (cube.rows - 1 or 1) == 0) | (columns % (cube.columns - 1 or 1) == 0)
    invalid_px = np.bincount(segment_of, (density == 0) | on_border, count)
    min_length_px = THRESHOLDS.min_segment_length_fraction * cell_px
    min_size_px = min_length_px * min(strokes.width_px, 0.5 * cell_px) * THRESHOLDS.min_segment_width_fraction
    usable = (size_px >= min_size_px) & (invalid_px < THRESHOLDS.max_invalid_pixel_fraction * size_px)
    segments = _fit_segments(features, absorbed, density, segment_of, usable, adjacent, has_paper)
    return Writing(segments, rows, columns, segment_of, density, features, stored, paper, bands, cell_px)


def reason_unusable(writing: Writing, min_segments: int) -> str:
    """Return why some writing cannot be examined, to follow "because"; empty if it can."""
    if len(writing.stored) < THRESHOLDS.min_bands:
        return f"there are fewer than {THRESHOLDS.min_bands} bands to tell inks apart by"
    if len(writing.bands) < THRESHOLDS.min_bands:
        return "too many bands are clipped or hold no data"
    if np.count_nonzero(writing.segments.usable) < min_segments:
        return "there is too little writing to measure"
    return ""


def channels_of(bands: Array) -> list[Array]:
    """Return the runs of neighbouring bands that are averaged into channels."""
    bands_each = -(-len(bands) // THRESHOLDS.max_channels)
    return np.array_split(bands, len(bands) // bands_each) if len(bands) else []


def optical_density(transmittance: Floats) -> Floats:
    """Return ``ln((1 + e) / (transmittance + e))``, where the offset ``e`` bounds the noise near black."""
    offset = THRESHOLDS.transmittance_offset
    return np.log(np.float32(1 + offset) / (np.maximum(transmittance, 0) + np.float32(offset)))


def _cut_into_segments(rows: Array, columns: Array, cell_px: int) -> tuple[Array, int, Array]:
    """Return each pixel's segment, the number of segments, and the adjacent pairs.

    A blank line is inserted between grid cells, so that one pass finds the connected components of each.
    """
    spaced_points = rows + rows // cell_px, columns + columns // cell_px
    spaced = np.zeros((spaced_points[0].max() + 3, spaced_points[1].max() + 3), np.uint8)
    spaced[spaced_points] = 1
    label_count, labels = cv2.connectedComponents(spaced)
    pair_codes = []
    for picture in labels, labels.T:
        after = picture[cell_px + 1 :: cell_px + 1]
        before = picture[cell_px - 1 :: cell_px + 1][: len(after)]
        gap, along = np.nonzero(before)
        for shift in -1, 0, 1:
            first, second = before[gap, along].astype(np.intp), after[gap, along + shift]
            pair_codes.append((first * label_count + second)[second > 0])
    adjacent = np.stack(np.divmod(np.unique(np.concatenate(pair_codes)), label_count)) - 1
    return labels[spaced_points].astype(np.intp) - 1, label_count - 1, adjacent


def _fringe(
    strokes: Strokes, rows: Array, columns: Array, segment_of: Array
) -> tuple[tuple[Array, Array], Array]:
    """Return the rows and columns of the pixels that blur spreads strokes over, and the segment of each."""
    if not strokes.clean_paper.any():
        return (rows[:0], columns[:0]), segment_of[:0]
    kernel = np.ones((3, 3) if strokes.width_px < 5 else (5, 5), np.uint8)
    fringe = np.flatnonzero(cv2.dilate(strokes.ink.view(np.uint8), kernel).view(bool) & ~strokes.ink)
    labels = np.zeros(strokes.ink.shape, np.float32)
    labels[rows, columns] = segment_of
    return np.divmod(fringe, strokes.ink.shape[1]), cv2.dilate(labels, kernel).take(fringe).astype(np.intp)


def _read_points(
    cube: Cube, window: tuple[slice, slice], points: tuple[tuple[Array, Array], ...], progress: Progress
) -> list[Array]:
    """Return the (band, pixel) stored numbers at each list of points, from one pass over the file."""
    results = [np.empty((cube.bands, len(rows)), cube.source.dtype) for rows, _ in points]
    top, bottom = window[0].start, window[0].stop
    for block in cube.row_blocks(top, bottom):
        progress.report((block.start - top) / (bottom - top), "Reading spectra")
        stored = cube.stored(ALL, block, window[1])
        for (rows, columns), result in zip(points, results, strict=True):
            part = slice(*np.searchsorted(rows, (block.start - top, block.stop - top)))
            flat = (rows[part] - (block.start - top)).astype(np.intp) * stored.shape[2] + columns[part]
            for band, picture in enumerate(stored):
                result[band, part] = picture.take(flat)
    return results


def _usable_bands(ink: Floats, paper: Floats) -> Array:
    paper = paper[:, :: 1 + paper.shape[1] // _SAMPLE_PIXELS]
    missing = np.maximum(np.isnan(ink).mean(axis=1), (~(paper > 0)).mean(axis=1))
    usable = missing <= missing.min() + THRESHOLDS.max_missing_fraction
    return np.flatnonzero(usable & (missing < 1))


def _covariates(strokes: Strokes, rows: Array, columns: Array, density: Floats) -> list[Floats]:
    """Return, for each pixel, the quantities that change a spectrum within one ink.

    These are thickness, and the Taylor terms of imperfect optics: a band that is out of focus adds a share
    of the picture's Laplacian, one that is shifted a share of its gradient, and one that is magnified a
    share of its radial gradient.
    """
    step_px = max(1, round(strokes.width_px / 4))
    padded = cv2.copyMakeBorder(strokes.contrast, step_px, step_px, step_px, step_px, cv2.BORDER_REPLICATE)
    stride = padded.shape[1]
    flat = (rows + step_px).astype(np.intp) * stride + columns + step_px
    here, left, right, up, down = (padded.take(flat + step_px * move) for move in (0, -1, 1, -stride, stride))
    # Roughly the derivative of density with respect to contrast.
    gain = density / np.maximum(here * (1 - 0.7 * np.minimum(here, 1)), 0.05)
    gradient_x, gradient_y = gain * (right - left), gain * (down - up)
    height, width = strokes.ink.shape
    radial = (gradient_x * (columns - width / 2) + gradient_y * (rows - height / 2)) / max(height, width)
    laplacian = gain * (left + right + up + down - 4 * here)
    return [density**2, laplacian, gradient_x, gradient_y, radial]


def _fit_segments(
    features: Floats,
    absorbed: Floats,
    density: Floats,
    segment_of: Array,
    usable: Mask,
    adjacent: Array,
    has_paper: bool,
) -> Segments:
    """Regress each feature on density within each segment. The residuals estimate pixel noise."""
    channels, count = absorbed.shape
    weight = np.maximum(np.bincount(segment_of, density**2, count), 1e-9)
    slopes = np.stack([np.bincount(segment_of, row * density, count) / weight for row in features], axis=1)
    sample = np.flatnonzero(usable[segment_of])
    sample = sample[:: 1 + len(sample) // _SAMPLE_PIXELS]
    residuals = features[:, sample].T - density[sample, None] * slopes[segment_of[sample]]
    noise_covariance = residuals.T @ residuals / max(1, len(sample))
    noise_covariance /= np.median(weight[usable]) if usable.any() else 1
    spectra, covariates = slopes[:, :channels], slopes[:, channels:]
    integrated: Floats = spectra
    if has_paper and channels:
        integrated = _integrated_spectra(spectra, covariates[:, :1], absorbed.T)
    return Segments(spectra, integrated, covariates, weight, usable, adjacent, noise_covariance, has_paper)


def _integrated_spectra(spectra: Floats, density: Floats, absorbed: Floats) -> Floats:
    """Turn total absorbed light into spectra like `spectra`, by scaling it to each segment's absorptance."""
    absorptance = (1 + THRESHOLDS.transmittance_offset) * -np.expm1(-spectra * density)
    scaled = absorbed * absorptance.mean(axis=1, keepdims=True)
    integrated = optical_density(1 - scaled / np.maximum(absorbed.mean(axis=1, keepdims=True), 1e-9))
    integrated /= np.maximum(integrated.mean(axis=1, keepdims=True), 1e-9)
    return np.where(np.isfinite(integrated), integrated, spectra)
