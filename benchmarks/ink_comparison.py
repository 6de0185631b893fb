"""Error rates of comparing two entries.

    python benchmarks/ink_comparison.py FOLDER...

Scenes are laid out as for inks.py. A scene's subfolder `twin`, if any, holds the same inks on another
page, paper and light. Entries are word-sized boxes of one ink.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inkprism.analysis.inks import compare_entries
from inkprism.core.formats import open_cube

FEWEST_INK_PIXELS = 120


def entries(scene, rng):
    """Two marks for each ink, one in each half of its writing."""
    cube, truth = open_cube(scene / "cube.hdr"), np.asarray(Image.open(scene / "truth.png"))
    for ink in range(1, truth[truth < 255].max() + 1):
        others = (truth > 0) & (truth < 255) & (truth != ink)
        clear = cv2.dilate(others.view(np.uint8), np.ones((9, 9), np.uint8)) == 0
        rows, columns = np.nonzero((truth == ink) & clear)
        middle = int(np.median(columns)) if len(columns) else 0
        for half in np.s_[:middle], np.s_[middle:]:
            side = np.zeros_like(clear)
            side[:, half] = True
            if len(places := np.flatnonzero(side[rows, columns])):
                at, reach = rng.choice(places), rng.integers(30, 120)
                box = np.zeros_like(clear)
                box[
                    max(0, rows[at] - 30) : rows[at] + 30, max(0, columns[at] - reach) : columns[at] + reach
                ] = 1
                if np.count_nonzero((mask := box & side & clear) & (truth == ink)) >= FEWEST_INK_PIXELS:
                    yield ink, cube, mask


def main(folders):
    rng, outcomes = np.random.default_rng(0), defaultdict(Counter)
    for scene in sorted(scene for folder in folders for scene in folder.iterdir()):
        own = list(entries(scene, rng))
        pairs = [("one page", a, b) for n, a in enumerate(own) for b in own[n + 1 :]]
        if (scene / "twin").exists():
            pairs += [("two pages", a, b) for b in entries(scene / "twin", rng) for a in own]
        for where, (ink, *first), (other_ink, *second) in pairs:
            kind = "one ink" if ink == other_ink else f"two inks, {scene.name.split('-')[2]}"
            outcomes[where, kind][compare_entries(*first, *second).outcome.value] += 1
    for (where, kind), counts in sorted(outcomes.items()):
        print(f"{where}, {kind}: {dict(sorted(counts.items()))} of {counts.total()}")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
