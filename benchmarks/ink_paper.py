"""The experiments of Khan, Shafait and Mian, on five simulated blue pens and on their real line.

python benchmarks/ink_paper.py [Blue_1_1-2.mat]
"""

import sys

import numpy as np
from scipy.io import loadmat

from inkprism.analysis.inks import khan_study
from inkprism.analysis.inks.khan import otsu_mask, sauvola_mask
from inkprism.drivers.simulated import handwriting, materials
from inkprism.drivers.simulated.sheet import Sheet

NM = tuple(range(400, 721, 10))


def written(share, seed):
    """A line in a blend of the simulator's two blues, lit unevenly: its spectra, and each mask's F."""
    sheet = Sheet((752, 480), materials.PAPER, seed)
    absorbance = (1 - share) * materials.BLUE + share * materials.OTHER_BLUE
    sheet.pen("pen", absorbance, handwriting.write("The quick brown fox jumps", 12, 45, 7, sheet.random))
    cube = np.stack([sheet.scene.reflectance(nm) for nm in NM]) * np.linspace(0.5, 1, 752, dtype=np.float32)
    cube += sheet.random.normal(0, 0.01, cube.shape).astype(np.float32)
    labels, band = sheet.scene.labels, cube[NM.index(640)]
    masks = {"Sauvola": sauvola_mask(band), "Otsu": otsu_mask(band)}
    scores = {
        name: 2 * np.sum(m[labels == 1]) / np.sum(m[labels < 255] + 1.0 * labels[labels < 255])
        for name, m in masks.items()
    }
    return cube.T[masks["Sauvola"].T][::4], scores


def report(name, pairs, has_colour):
    print(name)
    rows = [
        {"all bands": khan_study.band_accuracy(pair)}
        | ({"RGB": khan_study.rgb_accuracy(pair, NM)} if has_colour else {})
        | khan_study.sub_range_accuracies(pair, NM)
        for pair in pairs
    ]
    for key in rows[0]:
        print(f"  {key:16}{np.mean([row[key] for row in rows]):.3f}")


if __name__ == "__main__":
    lines = {f"pen {seed}": written(share, seed) for seed, share in enumerate(np.linspace(0, 1, 5))}
    for mask in ("Sauvola", "Otsu"):
        print(f"{mask} mask: F {np.mean([scores[mask] for _, scores in lines.values()]):.2f}")
    pairs = list(khan_study.spliced_pairs({name: line[0] for name, line in lines.items()}).values())
    report("Ten simulated pairs", pairs, True)
    folds = khan_study.leave_one_pair_out(pairs)
    print(f"  {'selected bands':16}{np.mean([fold.accuracy for fold in folds]):.3f}")
    for fold in folds:
        print("   ", [NM[band] for band in fold.bands], f"{fold.accuracy:.3f}")
    for path in sys.argv[1:]:
        held = loadmat(path)
        ink = held["GT"] > 0
        pair = khan_study.InkPair(held["HSI"][ink].astype(np.float32), held["GT"][ink] == held["GT"].max())
        report("The real line", [pair], False)
