import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkprism.core.errors import InputError
from inkprism.core.formats.certificate import white_reflectance


def read(tmp_path, text):
    (tmp_path / "white.csv").write_bytes(text.encode())
    return white_reflectance(str(tmp_path / "white.csv"), (400, 550, 700))


@pytest.mark.parametrize(
    "text",
    [
        "nm,R\n400,0.9\n700,0.98\n",
        "\ufeffSerial 99AA01, 2026\r\n\r\n700, 98.0, 0.5\r\n400, 90.0, 0.5\r\nEnd\r\n",
        "Wellenlänge;Reflexion\n400;0,9;\n700;0,98;\n",
        "400\t90 %\n700\t98 %",
        "0.4 0.9\n0.7 0.98",
        "400 nm  0,9\n700 nm  0,98",
        '"400","0,9"\n"700","0,98"',
    ],
)
def test_tables_as_makers_supply_them(tmp_path, text):
    assert read(tmp_path, text) == pytest.approx([0.9, 0.94, 0.98])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("450,0.9\n700,0.98", "covers 450–700"),
        ("400,0.9\n500,O.9\n700,0.98", "line 2"),
        ("400,0.9,0.5\n700,0.98,0.5", "several columns"),
        ("400,0.9\n400,0.8\n700,0.98", "repeats"),
        ("Dear Sir", "no table"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@given(st.integers(200, 1000), st.sampled_from(["{:g}", "{:g}%", " {:g} % "]), st.sampled_from(".,"))
def test_a_percentage_is_the_same_as_its_fraction(thousandths, form, point):
    percent = form.format(thousandths / 10).replace(".", point)
    assert white_reflectance(percent, [500]) == pytest.approx(
        white_reflectance(str(thousandths / 1000), [500])
    )
