import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkprism.core.errors import InputError
from inkprism.core.regions import Region, Shape, Tool, load_region, parse_region

points = st.tuples(st.floats(-20, 80), st.floats(-20, 80))
shapes = st.one_of(
    st.builds(Shape, st.just(Tool.RECTANGLE), st.tuples(points, points)),
    st.builds(Shape, st.just(Tool.POLYGON), st.lists(points, min_size=3, max_size=6).map(tuple)),
    st.builds(
        Shape, st.just(Tool.BRUSH), st.lists(points, min_size=1, max_size=6).map(tuple), st.floats(0, 9)
    ),
)


@given(st.lists(shapes, min_size=1, max_size=3), st.text(min_size=1))
def test_a_saved_region_comes_back_whole(drawn, name):
    region = Region(tuple(drawn), name, (50, 60))
    assert Region.from_record(json.loads(json.dumps(region.to_record()))) == region


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 30), st.integers(1, 30))
def test_a_rectangle_and_its_polygon_cover_the_pixels_typed(x, y, width, height):
    expected = np.zeros((50, 60), bool)
    expected[y : y + height, x : x + width] = True
    corners = ((x, y), (x + width, y), (x + width, y + height), (x, y + height))
    for region in (parse_region(f"{x}, {y}, {width}, {height}"), Region((Shape(Tool.POLYGON, corners),))):
        np.testing.assert_array_equal(region.mask((50, 60)), expected)


def test_a_region_as_a_script_might_write_it(tmp_path):
    shape = {"tool": "Rectangle", "points": [["1", "2"], ["4", "6"]], "radius_px": None}
    record = {"format": "inkprism-region", "version": "1", "shapes": [shape]}
    (path := tmp_path / "region.json").write_text(json.dumps(record), encoding="utf-16")
    assert load_region(path) == Region.rectangle(1, 2, 3, 4)
    path.write_text(json.dumps(record, indent=1)[:-2] + ",\n}")
    with pytest.raises(InputError, match=r"line \d+ is not valid JSON"):
        load_region(path)
