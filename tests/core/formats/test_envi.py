import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from inkprism.core.cube import Kind
from inkprism.core.errors import InputError
from inkprism.core.formats import AmbiguousFileError, ReadOptions, open_cube, sources

ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}


@pytest.mark.parametrize("interleave", ["bsq", "Bil", "BIP"])
@pytest.mark.parametrize("order", "<>")
def test_every_layout_and_type(tmp_path, write_envi, interleave, order):
    for name, code in ENVI_TYPES.items():
        stored = (np.arange(231).reshape(3, 7, 11) - 100 * (name[0] != "u")).astype(order + name)
        header = write_envi(
            tmp_path / f"{name}.hdr", stored, interleave=interleave, data_type=code, header_offset=13
        )
        read = open_cube(header).stored()
        assert_array_equal(read, stored)
        assert read.dtype == np.dtype(name)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_reads_that_span_a_large_file(tmp_path, write_envi, counts, interleave, monkeypatch):
    monkeypatch.setattr(sources, "_MAPPED_BYTES", 140)
    cube = open_cube(write_envi(tmp_path / "a.hdr", counts, interleave=interleave))
    assert_array_equal(cube.band(1), counts[1])
    assert_array_equal(cube.spectrum(5, 9), counts[:, 5, 9])
    assert_array_equal(cube.window(slice(1, 7, 2), slice(3, 8)), counts[:, 1:7:2, 3:8])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_headers_as_programs_and_people_write_them(tmp_path, counts, encoding, line_end):
    text = (
        "ENVI\n; bands = 9\nDescription = {at 20 °C; lines = 99\n samples = 1 }\n\nSAMPLES\t=  11\nLines=7\n"
        "Bands = 3 ; as set\nsensor type =\nData  Type = 12\nINTERLEAVE = BSQ\nbyte order = 0\n"
        "Wavelength Units = µm\nwavelength = {\n0.45,\n\n; 0.5,\n 0.55, ; green\n0.65,\n} ; measured\n"
    )
    (tmp_path / "a.hdr").write_bytes(text.replace("\n", line_end).encode(encoding))
    counts.tofile(tmp_path / "a.raw")
    cube = open_cube(tmp_path / "a.hdr")
    assert_array_equal(cube.stored(), counts)
    assert cube.wavelengths_nm == (450, 550, 650)


@pytest.mark.parametrize(
    ("header", "data"),
    [
        ("a.hdr", "a"),
        ("a.hdr", "a.dat"),
        ("a.dat.hdr", "a.dat"),
        ("A.HDR", "a.Raw"),
        ("a.hdr", "a.cube"),
        ("a.hdr", "a.unusual"),
        ("scan 1.5.hdr", "scan 1.5"),
        ("Przykład [1] 文.hdr", "Przykład [1] 文.bil"),
    ],
)
def test_either_file_opens_the_pair(tmp_path, write_envi, counts, header, data):
    counts[0, 0, 0] = int.from_bytes(b"BM", "little")
    write_envi(tmp_path / header, counts, ".tmp").with_suffix(".tmp").rename(tmp_path / data)
    (tmp_path / header).with_suffix(".png").write_bytes(b"a preview")
    for name in (header, data):
        cube = open_cube(str(tmp_path / name))
        assert_array_equal(cube.stored(), counts)
        assert cube.files[0].name == name
        assert {file.name.lower() for file in cube.files} == {header.lower(), data.lower()}


def test_asks_between_data_files_that_fit(tmp_path, write_envi, counts):
    header = write_envi(tmp_path / "a.hdr", counts)
    (counts + 1).tofile(tmp_path / "a.img")
    with pytest.raises(AmbiguousFileError, match=r"--data-file a\.img") as asked:
        open_cube(header)
    options = replace(ReadOptions(), **{asked.value.option: asked.value.choices[0][1]})
    assert_array_equal(open_cube(header, options).stored(), counts + 1)


def test_a_missing_partner_is_named(tmp_path, write_envi, counts):
    write_envi(tmp_path / "a.hdr", counts).rename(tmp_path / "b.hdr")
    with pytest.raises(InputError, match=r"a\.hdr, which is missing"):
        open_cube(tmp_path / "a.raw")
    with pytest.raises(InputError, match="data file is missing: b"):
        open_cube(tmp_path / "b.hdr")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"lines": 8}, "has 462 bytes, but a.hdr describes 528"),
        ({"data_type": 1}, "has 462 bytes, but a.hdr describes 231"),
        ({"data_type": 6}, "complex"),
        ({"data_type": 7}, "does not define"),
        ({"interleave": "bis"}, "bsq, bil or bip"),
        ({"interleave": None}, "does not state “interleave”"),
        ({"samples": None}, "does not state “samples”"),
        ({"samples": "-11"}, "whole number"),
        ({"bands": 0}, "no pixels"),
        ({"byte_order": 2}, "0 or 1"),
        ({"lines": 10**6, "samples": 10**6}, "too large"),
        ({"wavelength": "{450, 550}"}, "2 wavelengths for 3 bands"),
        ({"wavelength": "{450,5, 550,5, 650,5}"}, "6 wavelengths for 3 bands"),
        ({"wavelength": "{450, green, 650}"}, "only numbers"),
        ({"wavelength": "{450, 550"}, "never closed"),
        ({"bbl": "{1, 0}"}, "2 values for 3 bands"),
        ({"bbl": "{0, 0, 0}"}, "every band as bad"),
        ({"reflectance_scale_factor": 0}, "above zero"),
        ({"file_compression": 1}, "plain ENVI"),
        ({"file_type": "ENVI Spectral Library"}, "plain ENVI"),
        ({"more": "lines = 11\n"}, "twice"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, write_envi, counts, keys, cause):
    with pytest.raises(InputError, match=cause) as refused:
        open_cube(write_envi(tmp_path / "a.hdr", counts, **keys))
    assert "a.hdr" in str(refused.value)


def test_a_radiance_picture_is_not_a_header(tmp_path):
    (tmp_path / "sky.hdr").write_bytes(b"#?RADIANCE\n\x81\x8d\xff")
    with pytest.raises(InputError, match="not an ENVI header"):
        open_cube(tmp_path / "sky.hdr")


@pytest.mark.parametrize(
    ("stated", "unit", "expected", "note"),
    [
        ("0.45, 0.55, 0.65", "Micrometers", (450, 550, 650), None),
        ("0.45, 0.55, 0.65", "μm", (450, 550, 650), None),
        ("4.5e2 5.5e2 6.5e2", "nanometre", (450, 550, 650), None),
        ("25000, 20000, 12500", "Wavenumber", (400, 500, 800), None),
        ("0.45, 0.55, 0.65", None, (450, 550, 650), "taken as micrometres"),
        ("450, 451, 452", "Unknown", (450, 451, 452), "taken as nanometres"),
        ("1, 2, 3", None, None, "not used"),
        ("450, 550, 650", "Index", None, "not used"),
        ("450, 550, 650", "Micrometers", None, "not used"),
        ("450, nan, 650", "nm", None, "not used"),
        ("450, 450, 650", "nm", None, "same wavelength"),
    ],
)
def test_wavelengths_are_converted_and_never_invented(
    tmp_path, write_envi, counts, stated, unit, expected, note
):
    cube = open_cube(
        write_envi(tmp_path / "a.hdr", counts, wavelength=f"{{{stated}}}", wavelength_units=unit)
    )
    assert cube.wavelengths_nm == expected
    assert note is None or note in " ".join(cube.notes)


def test_bands_move_with_their_wavelengths(tmp_path, write_envi, counts):
    stated = open_cube(write_envi(tmp_path / "a.hdr", counts, wavelength="{650, 450, 550}", interleave="bip"))
    named = open_cube(write_envi(tmp_path / "b.hdr", counts, band_names="{650nm, 450.0 nm, 550nm}"))
    given_ = open_cube(write_envi(tmp_path / "c.hdr", counts), ReadOptions((650, 450, 550)))
    for cube in (stated, named, given_):
        assert cube.wavelengths_nm == (450, 550, 650)
        assert_array_equal(cube.stored(), counts[[1, 2, 0]])


def test_given_wavelengths_only_fill_a_gap(tmp_path, write_envi, counts):
    options = ReadOptions((400, 500, 600))
    own = open_cube(write_envi(tmp_path / "a.hdr", counts, wavelength="{450, 550, 650}"), options)
    assert own.wavelengths_nm == (450, 550, 650)
    assert "are not used" in " ".join(own.notes)
    mended = open_cube(write_envi(tmp_path / "b.hdr", counts, wavelength="{450, 550}"), options)
    assert mended.wavelengths_nm == (400, 500, 600)
    with pytest.raises(InputError, match="3 bands, but 2 wavelengths"):
        open_cube(write_envi(tmp_path / "c.hdr", counts), ReadOptions((400, 500)))


def test_scale_ignore_value_and_bad_bands(tmp_path, write_envi, counts):
    keys = {"reflectance_scale_factor": 1e4, "data_ignore_value": 41, "bbl": "{1, 0, 1.0}"}
    header = write_envi(tmp_path / "a.hdr", counts, wavelength="{450, 550, 650}", **keys)
    cube = open_cube(header)
    assert (cube.kind, cube.wavelengths_nm) == (Kind.REFLECTANCE, (450, 650))
    assert_allclose(cube.window(), np.where(counts == 41, np.nan, counts / 1e4)[[0, 2]], rtol=1e-6)
    assert open_cube(header, ReadOptions(keep_bad_bands=True)).bands == 3


@pytest.mark.parametrize("stated", ["-3.4028235e+38", "-3.40282347e+038", "-9999.9"])
def test_a_float_ignore_value_matches_at_the_stored_precision(tmp_path, write_envi, counts, stated):
    stored = counts.astype("f4")
    stored[1, 2, 3] = float(stated)
    values = open_cube(write_envi(tmp_path / "a.hdr", stored, data_ignore_value=stated)).window()
    assert np.argwhere(np.isnan(values)).tolist() == [[1, 2, 3]]


def test_gains_and_offsets(tmp_path, write_envi, counts):
    header = write_envi(
        tmp_path / "a.hdr", counts, data_gain_values="{1, 2, 0.5}", data_offset_values="{0, 0, 7}"
    )
    assert_allclose(open_cube(header).window(), [counts[0], counts[1] * 2, counts[2] / 2 + 7])


def test_only_what_is_stated_is_used(tmp_path, write_envi, counts):
    counts[0, 0, 0] = 65535
    bare = open_cube(write_envi(tmp_path / "a.hdr", counts, byte_order=None))
    assert (bare.kind, bare.saturation, bare.pixel_size_mm) == (Kind.COUNTS, None, None)
    assert_array_equal(bare.window(), counts)
    assert "little-endian is assumed" in bare.notes[0]
    full = open_cube(
        write_envi(tmp_path / "b.hdr", counts, ceiling=4095, pixel_size="{5e-5, 5e-5, units=Meters}")
    )
    assert full.pixel_size_mm == pytest.approx(0.05)
    assert_array_equal(np.isnan(full.window()), counts >= 4095)


def test_a_file_that_changes_or_vanishes_while_open(tmp_path, write_envi, counts):
    cube = open_cube(write_envi(tmp_path / "a.hdr", counts))
    (tmp_path / "a.raw").write_bytes(b"short")
    with pytest.raises(InputError, match="has changed"):
        cube.band(0)
    (tmp_path / "a.raw").unlink()
    with pytest.raises(InputError, match="no longer be read"):
        cube.band(0)


@pytest.fixture
def scan(tmp_path, write_envi):
    """Writes a raw scan with its references, and returns its header and true reflectance."""

    def write(names, scan_text="", white_text="", white_gain=1):
        random = np.random.default_rng(0)
        dark, span = random.integers(90, 110, (3, 1, 11)), random.integers(10, 20, (3, 1, 11)) * 100
        truth = random.integers(0, 100, (3, 7, 11)) / 100
        noise = np.array([-2, 2, -1, 1])[:, None]
        frames = (dark + span * truth, dark + noise, dark + span * white_gain + noise)
        for name, frame, text in zip(names, frames, (scan_text, "", white_text), strict=True):
            write_envi(tmp_path / f"{name}.hdr", np.rint(frame).astype("u2"), interleave="bil", more=text)
        return tmp_path / f"{names[0]}.hdr", truth

    return write


@pytest.mark.parametrize(
    "names", [("p", "DARKREF_p", "WHITEREF_p"), ("raw_0", "darkReference", "whitereference")]
)
def test_a_raw_scan_with_references_is_reflectance(tmp_path, scan, names):
    header, truth = scan(names)
    cube = open_cube(header)
    assert cube.kind is Kind.REFLECTANCE
    assert_allclose(cube.window(), truth, atol=1e-6)
    assert_allclose(cube.spectrum(4, 9), truth[:, 4, 9], atol=1e-6)
    assert set(cube.files) == set(tmp_path.iterdir())
    assert open_cube(header, ReadOptions(raw=True)).kind is Kind.COUNTS
    assert open_cube(tmp_path / f"{names[2]}.hdr").kind is Kind.COUNTS


@pytest.mark.parametrize("key", ["tint", ";Exposure (ms)"])
def test_a_white_of_another_exposure(scan, key):
    header, truth = scan(("p", "DARKREF_p", "WHITEREF_p"), f"{key} = 20\n", f"{key} = 10.0\n", white_gain=0.5)
    assert_allclose(open_cube(header).window(), truth, atol=1e-6)


def test_references_that_cannot_be_used(tmp_path, scan, write_envi, counts):
    header, _ = scan(("p", "WHITEREF_p", "DARKREF_p"))
    with pytest.raises(InputError, match=r"no brighter.*--raw"):
        open_cube(header)
    write_envi(tmp_path / "WHITEREF_p.hdr", counts[:2])
    with pytest.raises(InputError, match=r"2 bands.*--raw"):
        open_cube(header)
    (tmp_path / "WHITEREF_p.hdr").unlink()
    assert "no white reference" in open_cube(header).notes[0]


def test_the_options_used_reopen_the_same_cube(tmp_path, write_envi, counts):
    cube = open_cube(write_envi(tmp_path / "a.hdr", counts), ReadOptions((650, 550, 450), raw=True))
    options = ReadOptions.from_record(json.loads(json.dumps(cube.read_options)))
    assert options == ReadOptions((650, 550, 450), raw=True)
    with pytest.raises(InputError, match="newer release"):
        ReadOptions.from_record({"polarisation": 1})


@given(
    st.permutations(range(7)), st.sampled_from([str.upper, str.lower, str.title]), st.text(" \t", max_size=3)
)
def test_order_case_and_spacing_do_not_matter(tmp_path_factory, write_envi, order, case, gap):
    stored = np.arange(24, dtype=">i2").reshape(2, 3, 4)
    header = write_envi(tmp_path_factory.mktemp("envi") / "a.hdr", stored, interleave="bil", header_offset=3)
    _, *lines = header.read_text().splitlines()
    header.write_text(
        "ENVI\n" + "\n".join(gap + case(lines[i]).replace(" = ", f"{gap}={gap}") + gap for i in order)
    )
    assert_array_equal(open_cube(header).stored(), stored)
