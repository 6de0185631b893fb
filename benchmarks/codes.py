"""Accuracy of the check of printed codes, leaving one code out: python benchmarks/codes.py DATA.

DATA holds templates/, originals/ and copies/.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from inkprism.analysis.codes.check import check_code
from inkprism.analysis.codes.measures import dot_features
from inkprism.analysis.codes.model import learn_model
from inkprism.analysis.codes.register import find_pattern
from inkprism.analysis.codes.simulate import Camera, Forger, Printer
from inkprism.analysis.codes.template import generate_template
from inkprism.app.workflows.codes.templates import grey_of, open_template
from inkprism.core.formats import open_cube


def equalised(template, grey):
    """Give every pattern one mean darkness and contrast."""
    pattern = find_pattern(grey, template).grey
    return np.clip((grey - pattern.mean()) / pattern.std() * 0.18 + 0.45, 0, 1)


def with_glare(template, grey):
    y, x = np.indices(grey.shape) / len(grey)
    return np.minimum(grey + 1.2 * np.exp(-((x - 0.45) ** 2 + (y - 0.5) ** 2) / 0.04), 1).astype(np.float32)


CHANGES = {
    "as taken": lambda template, grey: grey,
    "equalised": equalised,
    "blurred": lambda template, grey: cv2.GaussianBlur(grey, (0, 0), 2.5),
    "glare": with_glare,
    "third of the size": lambda template, grey: cv2.resize(
        grey, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA
    ),
}


def measure(pictures, groups, changes):
    """`pictures` are (code, is a copy, template, grey). Each group of codes is left out in turn."""
    patterns = [find_pattern(grey, template) for *_, template, grey in pictures]
    outcomes, blocks, seconds = {}, ([], []), []
    for group in groups:
        kept = [
            [
                (p[0], pattern)
                for p, pattern in zip(pictures, patterns, strict=True)
                if p[0] not in group and p[1] == kind
            ]
            for kind in (0, 1)
        ]
        models = {"with copies": learn_model(*kept), "genuine alone": learn_model(kept[0])}
        for (code, is_copy, template, grey), pattern in zip(pictures, patterns, strict=True):
            if code not in group:
                continue
            odds = models["with copies"].network.log_odds(dot_features(pattern))
            squares = np.lib.stride_tricks.sliding_window_view(odds.reshape(template.shape), (4, 4))[::4, ::4]
            blocks[is_copy].extend(squares.mean(axis=(2, 3)).ravel())
            trials = [(name, change, "default") for name in models for change in changes]
            for name, change, method in [*trials, ("with copies", "as taken", "iid")]:
                changed, start = CHANGES[change](template, grey), time.perf_counter()
                outcome = check_code(models[name], template, changed, method).outcome.value
                seconds.append(time.perf_counter() - start)
                outcomes.setdefault((name, method, change, "copies" if is_copy else "originals"), Counter())[
                    outcome
                ] += 1
    for key, counts in sorted(outcomes.items()):
        print(" ", ", ".join(key), dict(counts))
    genuine, copies = map(np.array, blocks)
    rate = min(max(np.mean(genuine < limit), np.mean(copies >= limit)) for limit in np.linspace(-5, 5, 1001))
    print(f"  Equal error rate on 4 × 4 dots {rate:.2%}; a check takes {np.median(seconds):.3f} s")


def simulated():
    random, printer = np.random.default_rng(1), Printer()
    forger = Forger(printer, random)
    for code in range(20):
        template = generate_template("benchmark", (40, 40), str(code))
        for _ in range(4):
            genuine = printer.print(template, random)
            for is_copy, paper in enumerate((genuine, forger.copy(genuine, random))):
                yield str(code), is_copy, template, Camera().hand_held(random).photograph(paper, random)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    real = [
        (
            code := path.stem.split("_")[0],
            is_copy,
            open_template(data / "templates" / f"{code}.png"),
            grey_of(open_cube(path)),
        )
        for is_copy, kind in enumerate(("originals", "copies"))
        for path in sorted((data / kind).iterdir())
    ]
    print("Real captures")
    measure(real, [{code} for code in sorted({picture[0] for picture in real})], CHANGES)
    print("A simulated skilled forger, leaving five codes out")
    measure(
        list(simulated()), [{str(code) for code in range(start, 20, 4)} for start in range(4)], ["as taken"]
    )
