"""Accuracy of show-through removal: python benchmarks/showthrough.py DATA [METHOD...] [--tuning].

DATA holds showthrough/ and writers/csafe_single/.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from inkprism.analysis.page.mask import text_mask
from inkprism.analysis.showthrough.measures import q1, q2, q3
from inkprism.analysis.showthrough.separate import METHODS, separate
from inkprism.core.cube import Cube, Kind
from inkprism.core.formats import open_cube
from inkprism.drivers.simulated.two_sided import scan_both_sides


def cleaned(cubes, method):
    if method == "untouched":
        return cubes
    sides = separate(*cubes, method).sides
    return [side.cleaned(cube) for cube, side in zip(cubes, sides, strict=True)]


def leaf(folder, method):
    scores = []
    for name, cube in zip(
        ("front", "back"),
        cleaned([open_cube(folder / f"{n}.png") for n in ("front", "back")], method),
        strict=True,
    ):
        mask, truth = text_mask(cube), open_cube(folder / f"{name}_gt.png").band(0) < 0.5
        scores.append(200 * np.sum(mask & truth) / (mask.sum() + truth.sum()))
    print(f"  Real leaf: F {np.mean(scores):.1f}")


def ghosts(paths, methods):
    """Ghost contrast, and the contrast left to wanted strokes, with masks from the untouched scans."""
    cubes = [open_cube(path) for path in paths]
    found, masks = separate(*cubes), [text_mask(cube) for cube in cubes]
    factor = found.sides[0].reduction
    masks = [
        cv2.resize(mask.astype(np.float32), side.overlap.shape[::-1], interpolation=cv2.INTER_AREA)
        for mask, side in zip(masks, found.sides, strict=True)
    ]
    warps, rows = (found.fit.warp, found.fit.warp.inverse(masks[1].shape)), {}
    for method in methods:
        for side, after in enumerate(cleaned(cubes, method)):
            own, overlap = masks[side], found.sides[side].overlap
            behind = warps[side].lookup(own.shape)(masks[1 - side])
            before, after = (
                cv2.resize(c.window().mean(axis=0), own.shape[::-1], interpolation=cv2.INTER_AREA)
                for c in (cubes[side], after)
            )
            white = np.percentile(before, 80)
            lit = cv2.medianBlur(np.uint8(255 * before), 31) > 0.85 * 255 * white  # not under a picture
            bare = (cv2.dilate(own, np.ones((9 // factor | 1,) * 2)) == 0) & overlap & lit
            near = cv2.dilate(behind, np.ones((31, 31))) > 0.5
            clear, ghost = bare & near & (cv2.dilate(behind, np.ones((7, 7))) == 0), bare & (behind > 0.5)
            strokes = (own > 0.5) & (behind == 0) & overlap
            kept = (after[clear].mean() - after[strokes].mean()) / (
                before[clear].mean() - before[strokes].mean()
            )
            rows.setdefault(method, []).append(
                f"{(after[clear].mean() - after[ghost].mean()) / white:+.2%} ({kept:.0%})"
            )
    print(
        f"  {paths[0].stem[:-2]:12}", "; ".join(f"{method} {', '.join(row)}" for method, row in rows.items())
    )


def mixtures(pages, method):
    scores = []
    for seed, pair in enumerate(zip(pages[::2], pages[1::2], strict=True)):
        scans, truths = scan_both_sides(*pair, seed=seed)
        cubes = cleaned([Cube(scan[None], Kind.PICTURE, scale=1 / 255) for scan in scans], method)
        for cube, truth in zip(cubes, truths, strict=True):
            parts = truth[::2, ::2], cube.band(0)[::2, ::2]
            scores.append([measure(*parts) for measure in (q1, q2, q3)])
    print("  Mixed handwriting: Q1 {:.1f} dB, Q2 {:.1f} dB, Q3 {:.2f} bit".format(*np.mean(scores, axis=0)))


if __name__ == "__main__":
    data, methods = (
        Path(sys.argv[1]),
        [word for word in sys.argv[2:] if word[0] != "-"] or ["untouched", *METHODS],
    )
    pages = [open_cube(path).stored()[0] for path in sorted(data.glob("writers/csafe_single/*/*.png"))[:70]]
    pages = [page[:1000, :1600] for page in pages if min(page.shape[0] / 1000, page.shape[1] / 1600) >= 1]
    for method in methods:
        print(method)
        leaf(data / "showthrough/dibco2017_leaf", method)
        mixtures(pages[:4] if "--tuning" in sys.argv else pages[4:24], method)
    print("Ghost contrast (and wanted contrast kept), front and back")
    for front in sorted(
        [*data.glob("showthrough/kawakami/real*_a.*"), *data.glob("showthrough/cremma*/*_a.*")]
    ):
        ghosts([front, front.with_stem(f"{front.stem[:-1]}b")], [m for m in methods if m != "ica"])
