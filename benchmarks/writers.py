"""Accuracy of the default writer method. Thresholds come from each gallery, never from the queries.

    python benchmarks/writers.py DATA [arabic csafe sheets cedar] [--tuning]

DATA holds SET/WRITER/SAMPLE.png. Queries are by the half of the writers that was not used in tuning.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inkprism.analysis.page.mask import mask_of_grey
from inkprism.analysis.writers.gallery import Gallery
from inkprism.analysis.writers.identify import Outcome, identify
from inkprism.analysis.writers.samples import Handwriting, Sample
from inkprism.core.cores import on_all_cores
from inkprism.core.progress import SILENT


def read(path):
    return np.asarray(Image.open(path).convert("L"))


def handwriting(grey):
    return Handwriting.on(mask_of_grey(grey.astype(np.float32) / 255))


def scaled(zoom):
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return lambda grey: cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=how)


def thicker(pixels):
    return lambda grey: cv2.erode(grey, np.ones((pixels + 1,) * 2, np.uint8))


def turned(grey):
    return np.asarray(Image.fromarray(grey).rotate(5, Image.Resampling.BILINEAR, expand=True, fillcolor=255))


def ruled(grey):
    lined = grey.copy()
    for row in range(40, len(grey), 95):
        cv2.line(lined, (0, row), (grey.shape[1], row + 9), 60, 2)
    return lined


def gap_near(grey, row, reach=70):
    top = max(0, row - reach)
    return (
        top
        + int(np.argmin(np.convolve((grey[top : row + reach] < 200).sum(axis=1), np.ones(9), "same")[4:-4]))
        + 4
    )


def first_lines(grey):
    return grey[: gap_near(grey, 400)] if len(grey) > 480 else grey


def gallery_of(pages):
    start = time.process_time()
    samples = on_all_cores(lambda page: Sample.of(page[0], "page", handwriting(page[1])), pages, SILENT, "")
    gallery, duplicates = Gallery().adding(samples)
    seconds = (time.process_time() - start) / len(pages)
    if len(gallery.writers) > 9:
        print(f"{len(gallery.writers)} writers: {seconds:.2f} CPU s a sample, {len(duplicates)} duplicates")
    return gallery


def answers(gallery, queries, change=np.asarray):
    found = on_all_cores(lambda query: identify(gallery, handwriting(change(query[1]))), queries, SILENT, "")
    return [
        (
            writer in gallery.writers,
            [c.writer for c in one.candidates[:1]] == [writer],
            one.outcome is Outcome.CANDIDATE,
        )
        for (writer, _), one in zip(queries, found, strict=True)
    ]


def report(name, rows):
    enrolled, right, named = np.transpose(rows)
    line = f"  {name:22}"
    if enrolled.any():
        shares = (100 * np.mean(flags[enrolled]) for flags in (right, right & named, ~right & named))
        line += "top-1 {:.1f}, named rightly {:.1f}, wrongly {:.1f} of {}. ".format(*shares, enrolled.sum())
    if not enrolled.all():
        line += f"Absent writers accepted: {named[~enrolled].sum()} of {(~enrolled).sum()}"
    print(line)


def report_lines(gallery, lines):
    changes = {"three or four lines": np.asarray, "× 0.6": scaled(0.6), "3 px thicker": thicker(3)}
    for name, change in changes.items():
        report(name, answers(gallery, lines, change))


def small_galleries(known, queries):
    writers, rows = sorted({writer for writer, _ in queries}), []
    for start in range(0, 30, 3):
        three = gallery_of([page for page in known if page[0] in writers[start : start + 3]])
        rows += answers(three, [query for query in queries if query[0] in writers[start : start + 15]])
    report("galleries of three", rows)


def arabic(folder, is_query):
    pages = [(path.parent.name, path) for path in sorted(folder.glob("icfhr2012_arabic/*/*.png"))]
    known = [(writer, read(path)) for writer, path in pages if path.stem.startswith("p")]
    queries = [(w, read(path)) for w, path in pages if path.stem.startswith("test") and is_query(int(w) - 1)]
    gallery = gallery_of(known)
    changes = {"plain": np.asarray, "× 0.6": scaled(0.6), "× 1.5": scaled(1.5), "2 px thicker": thicker(2)}
    for name, change in (changes | {"turned 5°": turned, "ruled": ruled}).items():
        report(name, answers(gallery, queries, change))
    writers, rows = sorted({writer for writer, _ in queries}), []
    for third in range(3):
        rows += answers(gallery_of([page for page in known if page[0] not in writers[third::3]]), queries)
    report("a third taken out", rows)
    small_galleries(known, queries)


def csafe(folder, is_query):
    known, rests = [], []
    for number, path in enumerate(sorted(folder.glob("csafe_single/*/*.png"))):
        if len(grey := read(path)) >= 500:
            middle = gap_near(grey, len(grey) // 2)
            known.append((path.parent.name, grey[:middle]))
            if is_query(number):
                rests.append((path.parent.name, grey[middle:]))
    words = [(w, grey[: gap_near(grey, 120, 50), x : x + 700]) for w, grey in rests for x in (0, 700, 1400)]
    report("about three words", answers(gallery_of(known), [w for w in words if np.sum(w[1] < 200) > 1500]))
    lines = [(writer, first_lines(grey)) for writer, grey in rests]
    gallery = gallery_of([page for page in known if page[0] in dict(lines[:50])])
    report_lines(gallery, lines)
    small_galleries(known, lines)


def sheets(folder, is_query):
    """Other sheets, and often other texts and days, among 35 more writers."""
    known = [(p.parent.name, read(p)) for p in sorted(folder.glob("csafe_single/*/*.png"))]
    del known[0]  # filed as w0003, but it is a line cut from a sheet of w0001
    known, strangers, queries = known[:35], known[35:], []
    for writer in sorted(folder.glob("csafe_multi/*")):
        first, *others = sorted(writer.glob("*.png"))
        known.append((writer.name, read(first)))
        queries += [(writer.name, read(path)) for path in others]
    gallery, lines = gallery_of(known), [(writer, first_lines(grey)) for writer, grey in queries + strangers]
    report_lines(gallery, lines)


def cedar(folder, is_query):
    first = 101 if is_query(0) else 1
    paths = [p for p in sorted(folder.glob("cedar_and/*/*.png")) if first <= int(p.parent.name) < first + 100]
    gallery = gallery_of([(p.parent.name, read(p)) for p in paths if p.stem[0] != "c"])
    report("one “and”", answers(gallery, [(p.parent.name, read(p)) for p in paths if p.stem[0] == "c"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=["arabic", "csafe", "sheets", "cedar"])
    parser.add_argument("--tuning", action="store_true", help="query with the writers used in tuning")
    options = parser.parse_args()
    for name in options.sets:
        print(name)
        globals()[name](options.folder, lambda number: bool(number % 2) != options.tuning)
