"""Accuracy and speed of the text mask.

    python benchmarks/mask.py FOLDER [--scales 0.5 1 2] [--each]

FOLDER holds one folder per set of pages, each page as NAME.png beside NAME_gt.png (black is ink).
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inkprism.analysis.inks.khan import otsu_mask, sauvola_mask
from inkprism.analysis.page.mask import mask_of_grey, paper_level

METHODS = {
    "Otsu": otsu_mask,
    "Sauvola": lambda grey: sauvola_mask(grey, 51, 0.2),
    "Flatten, Otsu": lambda grey: otsu_mask(np.minimum(grey / np.maximum(paper_level(grey), 1e-3), 1)),
    "Inkprism": mask_of_grey,
}
CLEAN_OTSU_F = 85  # a page is "cleaner" if one global threshold already scores this


def read_grey(path, scale):
    grey = np.asarray(Image.open(path).convert("L"), np.float32) / 255
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=how)


def f_measure(mask, truth):
    return 200 * np.count_nonzero(mask & truth) / (np.count_nonzero(mask) + np.count_nonzero(truth))


def measure(folder, scale, each):
    scores, seconds, pixels = defaultdict(list), 0.0, 0
    for truth_path in sorted(folder.glob("*/*_gt.png")):
        page_path = truth_path.with_name(truth_path.name.replace("_gt", ""))
        grey, truth = read_grey(page_path, scale), read_grey(truth_path, scale) <= 0.5
        row = []
        for method in METHODS.values():
            start = time.process_time()
            mask = method(grey)
            elapsed = time.process_time() - start
            row.append(f_measure(mask, truth))
        seconds, pixels = seconds + elapsed, pixels + grey.size
        name = truth_path.parent.name
        groups = [name, "all"]
        if row[0] >= CLEAN_OTSU_F:
            groups.append(f"{name}, cleaner")
        if each:
            groups.append(f"{name}/{page_path.stem}")
        for group in groups:
            scores[group].append(row)
    print(f"\n{f'Mean F at scale {scale:g}':24}{'Pages':>6}" + "".join(f"{name:>15}" for name in METHODS))
    for group, rows in sorted(scores.items()):
        print(f"{group:24}{len(rows):6}" + "".join(f"{score:15.1f}" for score in np.mean(rows, axis=0)))
    print(f"Inkprism: {1e9 * seconds / pixels:.0f} CPU ms a megapixel")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scales", type=float, nargs="+", default=[1.0])
    parser.add_argument("--each", action="store_true", help="list every page")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    for scale in options.scales:
        measure(options.folder, scale, options.each)
