"""The 76 features of one character, after Ashok and Rajan."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkprism.analysis.writers.thresholds import THRESHOLDS
from inkprism.analysis.writers.trace import thinned
from inkprism.core.arrays import Array, Floats, Mask

SIDE_PX = 75
END, JUNCTION, LOOP = 1, 2, 3
_PAD_PX = 3


@dataclass(frozen=True, eq=False)
class Character:
    """The features, all within ±1, and where the ends, junctions and loops are, as (x, y) in its box."""

    features: Floats
    ends: Floats
    junctions: Floats
    loops: list[Floats]


def cut_characters(ink: Mask) -> list[Mask]:
    """Return a cropped mask of each connected component, leaving out dots and specks."""
    return [piece for _, piece in character_boxes(ink)]


def character_boxes(ink: Mask) -> list[tuple[tuple[int, int], Mask]]:
    """Return what `cut_characters` does, each with the (x, y) of its box."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(ink).view(np.uint8))
    least_area_px = THRESHOLDS.least_character_area_share * np.median(boxes[1:, 4]) if len(boxes) > 1 else 0
    return [
        ((x, y), labels[y : y + height, x : x + width] == label)
        for label, (x, y, width, height, area) in enumerate(boxes.tolist())
        if label and area >= least_area_px
    ]


def measure_character(ink: Mask) -> Character:
    """Zoom a character to `SIDE_PX` square, and measure it.

    Parameters
    ----------
    ink
        The mask of one character.

    Returns
    -------
    Character
        Its features are the aspect ratio (1), end points (15), junctions (15), loops (30), the first Hu
        moments (3) and a histogram of contour directions (12). Those that it lacks are 0.

    References
    ----------
    Ashok and Rajan, "Writer identification and recognition using radial basis function".
    """
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(ink).view(np.uint8))
    own = ink[y : y + height, x : x + width].astype(np.float32)
    zoomed = np.pad(cv2.resize(own, (SIDE_PX, SIDE_PX)) >= 0.5, _PAD_PX)
    path = thinned(zoomed).astype(np.uint8)
    neighbours = cv2.filter2D(path, -1, np.ones((3, 3))) * path
    ends, junctions = _centroids(neighbours == 2), _centroids(neighbours >= 4)
    outlines, tree = cv2.findContours(zoomed.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    holes = [
        outline
        for outline, links in zip(outlines, [] if tree is None else tree[0], strict=True)
        if links[3] >= 0
    ]
    holes.sort(key=cv2.contourArea, reverse=True)
    moments = cv2.moments(own)
    centre = np.array([moments["m10"] / width, moments["m01"] / height]) / moments["m00"] * SIDE_PX + _PAD_PX
    features = [
        [(width - height) / (width + height)],
        _padded(_point_features(ends), 15),
        _padded(_point_features(junctions), 15),
        _padded([len(holes) / 5, *(value for hole in holes for value in _loop_features(hole, centre))], 30),
        cv2.HuMoments(moments).ravel()[:3] ** np.array([1, 0.5, 0.5]),
        _directions(outlines),
    ]

    def in_box(points: Array) -> Floats:
        return (points.reshape(-1, 2) - _PAD_PX + 0.5) * (width, height) / SIDE_PX + (x, y)

    return Character(
        np.clip(np.concatenate(features), -1, 1), in_box(ends), in_box(junctions), [*map(in_box, holes)]
    )


def draw_features(labels: Array, character: Character, corner: tuple[int, int], radius_px: int) -> None:
    """Mark `END`, `JUNCTION` and `LOOP` in a label image, on which the character's box is at (x, y)."""
    for loop in character.loops:
        cv2.polylines(labels, [(loop + corner).astype(np.int32)], True, LOOP, max(1, radius_px // 2))
    for points, label in ((character.junctions, JUNCTION), (character.ends, END)):
        for point in (points + corner).astype(int).tolist():
            cv2.circle(labels, point, radius_px, label, cv2.FILLED)


def _centroids(marked: Mask) -> Floats:
    return cv2.connectedComponentsWithStats(marked.view(np.uint8))[3][1:]


def _point_features(points: Floats) -> list[float]:
    """The count, then each point's position, and its angle and distance from the one before."""
    values = [len(points) / 10]
    for index, point in enumerate(points):
        values += [*(point / SIDE_PX), *(_polar(point - points[index - 1]) if index else ())]
    return values


def _loop_features(hole: Array, character_centre: Floats) -> list[float]:
    points = hole.reshape(-1, 2).astype(float)
    centre = points.mean(axis=0)
    across, down = (points - centre).T
    slant = np.arctan2(2 * across @ down, across @ across - down @ down) / np.pi
    radius = np.hypot(across, down).mean() / SIDE_PX
    size = [len(points) / (4 * SIDE_PX), cv2.contourArea(hole) / SIDE_PX**2]
    return [*size, *(centre / SIDE_PX), slant, radius, *_polar(centre - character_centre)]


def _directions(outlines: list[Array]) -> Floats:
    steps = np.vstack([np.empty((0, 2)), *((np.roll(o, 4, axis=0) - o).reshape(-1, 2) for o in outlines)])
    counts = np.histogram(np.arctan2(steps[:, 1], steps[:, 0]) % np.pi, 12, (0, np.pi))[0]
    return counts / max(counts.sum(), 1)


def _polar(step: Floats) -> tuple[float, float]:
    return np.arctan2(step[1], step[0]) / np.pi, np.hypot(*step) / (1.5 * SIDE_PX)


def _padded(values: list[float], length: int) -> list[float]:
    return [*values, *[0.0] * length][:length]
