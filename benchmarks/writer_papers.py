"""Both writer papers' methods beside the default: python benchmarks/writer_papers.py DATA."""

import sys
from pathlib import Path

import numpy as np
from writers import first_lines, gallery_of, gap_near, handwriting, read

from inkprism.analysis.writers import ashok, sreeraj
from inkprism.analysis.writers.characters import measure_character
from inkprism.analysis.writers.identify import identify


def sift_table(title, known, query_sets):
    names = sorted({writer for writer, _ in known})
    model = sreeraj.SiftModel.learn(
        [handwriting(g).ink for _, g in known], np.searchsorted(names, [w for w, _ in known])
    )
    gallery = gallery_of(known)
    for amount, queries in query_sets.items():
        print(f"{title}, {len(names)} writers, {amount}: sensitivity, specificity, precision, F")
        truth, writings = np.array([names.index(w) for w, _ in queries]), [handwriting(g) for _, g in queries]
        answers = {c: [model.scores(one.ink, c).argmax() for one in writings] for c in sreeraj.CLASSIFIERS}
        answers["default"] = [names.index(identify(gallery, one).candidates[0].writer) for one in writings]
        for method, named in answers.items():
            print(
                f"  {method:10}",
                *(f"{100 * v:6.1f}" for v in sreeraj.measures(truth, np.array(named)).values()),
            )


def sift(folder):
    for writers in (10, 50, 100):
        paths = [p for p in sorted(folder.glob("icfhr2012_arabic/*/*.png")) if int(p.parent.name) <= writers]
        known, queries = ([(p.parent.name, read(p)) for p in paths if p.stem[0] == kind] for kind in "pt")
        sift_table("Arabic", known, {"a paragraph": queries})
    pages = [(p.parent.name, read(p)) for p in sorted(folder.glob("csafe_single/*/*.png"))]
    cut = [(writer, grey, gap_near(grey, len(grey) // 2)) for writer, grey in pages if len(grey) > 1000][:40]
    amounts = {
        "three words": lambda grey: grey[: gap_near(grey, 120, 50), :700],
        "a line": lambda grey: grey[: gap_near(grey, 120, 50)],
        "three or four lines": first_lines,
    }
    queries = {name: [(w, part(grey[row:])) for w, grey, row in cut] for name, part in amounts.items()}
    sift_table("CSAFE", [(writer, grey[:row]) for writer, grey, row in cut], queries)


def digits(folder):
    paths = sorted(folder.glob("nist_digits/*/*.png"))
    writers = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    inks = [np.kron(read(path), np.ones((3, 3))) > 127 for path in paths]
    features = np.array([measure_character(ink if ink.mean() < 0.5 else ~ink).features for ink in inks])
    is_query = np.arange(len(paths)) % 3 == 0
    for count in (3, 10, 40):
        for name, network in ashok.NETWORKS.items():
            single, pooled = [], []
            for first in range(0, 41 - count, count):
                own = (writers >= first) & (writers < first + count)
                outputs = network.learn(features[own & ~is_query], writers[own & ~is_query] - first)(
                    features[own & is_query]
                )
                truth = writers[own & is_query] - first
                single += list(outputs.argmax(axis=1) == truth)
                pooled += [
                    outputs[truth == writer].mean(axis=0).argmax() == writer for writer in range(count)
                ]
            print(f"{name}, {count} writers: one digit {np.mean(single):.1%}, all {np.mean(pooled):.1%}")


if __name__ == "__main__":
    digits(Path(sys.argv[1]))
    sift(Path(sys.argv[1]))
