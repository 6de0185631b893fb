from functools import cache

import cv2
import pytest

from inkprism.analysis.writers.gallery import Gallery
from inkprism.analysis.writers.samples import Handwriting, Sample
from inkprism.drivers.simulated.writers import written_page


@pytest.fixture(scope="session")
def writing():
    """``writing(7, 5)`` is page 5 by simulated writer 7, in four lines. `zoom` rescans it."""
    scan = cache(written_page)

    def make(writer, page, *, lines=4, zoom=1, window=...):
        grey = scan(writer, page, lines)[window]
        return Handwriting.on(cv2.resize(grey, None, fx=zoom, fy=zoom) < 150)

    return make


@pytest.fixture(scope="session")
def samples(writing):
    """``samples(range(3))`` are two pages by each of those writers."""
    return lambda writers: [
        Sample.of(f"Ω{writer}", f"letter {page}", writing(writer, page))
        for writer in writers
        for page in (0, 1)
    ]


@pytest.fixture(scope="session")
def three(samples):
    return Gallery().adding(samples(range(3)))[0]


@pytest.fixture(scope="session")
def large(samples):
    """Just enough writers to set a threshold and calibrate likelihood ratios."""
    return Gallery().adding(samples(range(22)))[0]
