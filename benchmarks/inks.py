"""Accuracy of the default ink method, which is never told the count.

    python benchmarks/inks.py scenes FOLDER...   # each holds NAME/cube.hdr and NAME/truth.png
    python benchmarks/inks.py simulated
    python benchmarks/inks.py real DATA          # holds Blue_1_1-2.mat and mstex_z35/

A scene's NAME is LAYOUT-FAMILY-DIFFICULTY-N. Its truth is 0 for paper, 1...k for inks, 255 if unscored.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import loadmat
from scipy.optimize import linear_sum_assignment

from inkprism.analysis.inks import UNASSIGNED, segment_inks
from inkprism.app.workflows.capture import capture_simulated
from inkprism.core.cube import Cube, Kind
from inkprism.core.formats import open_cube
from inkprism.drivers.simulated import InstantClock, make_scene

WRITTEN_SCENES = ("cheque", "unaltered-cheque", "blue-inks", "black-inks", "single-ink", "control-card")


def overlaps(truth, labels):
    """Intersection over union for each true ink, with labels paired to inks as well as possible."""
    truth, labels = truth[truth != UNASSIGNED], labels[truth != UNASSIGNED]
    joint = np.bincount(truth.astype(int) * 256 + labels, minlength=256**2).reshape(256, 256)
    union = joint.sum(axis=1, keepdims=True) + joint.sum(axis=0) - joint
    iou = (joint / np.maximum(union, 1))[np.unique(truth[truth > 0]), 1:UNASSIGNED]
    return iou[linear_sum_assignment(iou, maximize=True)]


def scenes(folders):
    scores, several = defaultdict(list), []
    for scene in sorted(scene for folder in folders for scene in folder.iterdir()):
        truth = np.asarray(Image.open(scene / "truth.png"))
        result = segment_inks(open_cube(scene / "cube.hdr"))
        found, wanted = len(result.inks), truth[truth != UNASSIGNED].max()
        score = overlaps(truth, result.labels).mean()
        if found != wanted or (wanted > 1 and score < 0.97):
            print(f"  {scene.parent.name}/{scene.name}: {found} of {wanted} inks, {score:.3f}")
        if wanted == 1:
            several.append(found > 1)
        else:
            scores[scene.name.split("-")[2]].append(score)
    for difficulty, values in scores.items():
        print(f"{difficulty}: intersection/union {np.mean(values):.4f} over {len(values)} scenes")
    print(f"One ink called several: {sum(several)} of {len(several)}")


def simulated(sizes):
    for size in sizes:
        for name in WRITTEN_SCENES:
            with tempfile.TemporaryDirectory() as folder:
                path = capture_simulated(Path(folder, "c.h5"), name, size=size, clock=InstantClock()).path
                result = segment_inks(open_cube(path))
            scores = overlaps(make_scene(name, size).labels, result.labels)
            print(f"{name} {size}: {len(result.inks)} of {len(scores)} materials,", scores.round(3))


def uwa_line(path):
    held = loadmat(path)
    spectra, pens = held["HSI"].transpose(2, 0, 1), np.searchsorted((1, 7), held["GT"], "right")
    whole = Cube(spectra, Kind.COUNTS, tuple(range(400, 721, 10)))

    def keeping(mask):
        return segment_inks(replace(whole, source=spectra * mask))

    print("UWA line:", overlaps(pens, keeping(pens > 0).labels).round(4))
    rng = np.random.default_rng(0)
    several, remnants = [], defaultdict(list)
    for pen in 1, 2:
        own, other = pens == pen, pens == 3 - pen
        order = np.cumsum(own.T).reshape(own.T.shape).T  # pixels, counted from the left
        for share in 1, *rng.uniform(0.05, 0.9, 50):
            start = rng.uniform(0, 1 - share) * own.sum()
            several.append(
                len(keeping(own & (order >= start) & (order <= start + share * own.sum())).inks) > 1
            )
        for share in np.repeat((0.02, 0.03, 0.05), 100):
            size = share / (1 - share) * other.sum()
            start = rng.uniform(0, own.sum() - size)
            kept = other | (own & (order >= start) & (order < start + size))
            remnants[share].append(overlaps(pens * kept, keeping(kept).labels).mean())
    print(f"One pen, or a part of it, called several: {sum(several)} of {len(several)}")
    for share, scores in remnants.items():
        print(f"A {share:.0%} remnant found at 0.95: {np.sum(np.array(scores) >= 0.95)} of {len(scores)}")


def z35_page(folder):
    cube = open_cube(folder / "mstex_z35")
    regions = np.asarray(Image.open(folder / "mstex_z35_regions.png"))
    truth = np.array([UNASSIGNED, 1, 1, 2], np.uint8)[regions]
    for where, within in ("whole page", None), ("labelled regions", regions > 0):
        result = segment_inks(cube, within=within)
        print(f"z35, {where}: {len(result.inks)} materials,", overlaps(truth, result.labels).round(4))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("scenes", "simulated", "real"))
    parser.add_argument("folders", nargs="*", type=Path)
    options = parser.parse_args()
    if options.what == "scenes":
        scenes(options.folders)
    elif options.what == "simulated":
        simulated([(752, 480), (2448, 2048)])
    else:
        uwa_line(options.folders[0] / "Blue_1_1-2.mat")
        z35_page(options.folders[0])
