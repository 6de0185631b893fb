"""Scans, photographs, TIFF stacks, PDF pages and folders of band images."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pypdfium2 as pdfium
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps

from inkprism.core.cube import Kind
from inkprism.core.errors import InputError
from inkprism.core.formats import AmbiguousFileError, ReadOptions, open_cube, sources

RGB = np.random.default_rng(0).integers(0, 256, (7, 11, 3), np.uint8)


def pixels_of(path, **options):
    return np.moveaxis(open_cube(path, ReadOptions(**options)).window(), 0, 2)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp"])
@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_every_mode_has_white_at_one(tmp_path, suffix, mode):
    image = Image.fromarray(RGB).convert(mode)
    path = tmp_path / f"Überweisung 文{suffix}"
    image.save(path)
    assert open_cube(path).kind is Kind.PICTURE
    expected = np.atleast_3d(image.convert("L" if mode in "1L" else "RGB")) / 255
    assert_allclose(pixels_of(path), expected, atol=1e-6)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_16_bits_are_kept(tmp_path, counts, suffix, channels):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(cv2.imencode(suffix, np.dstack(counts[:channels][::-1]))[1])
    assert_array_equal(open_cube(path).stored(), counts[:channels])
    assert open_cube(path).scale == 1 / 65535


@pytest.mark.parametrize(
    ("name", "mode"), [("a.png", "RGBA"), ("a.png", "LA"), ("a.tif", "RGBA"), ("a.tif", "LA")]
)
def test_ink_on_a_transparent_ground_lies_on_white(tmp_path, name, mode):
    image = Image.new(mode, (11, 7))
    image.putalpha(Image.fromarray(RGB[..., 0]))
    image.save(tmp_path / name)
    assert_allclose(pixels_of(tmp_path / name)[..., 0], 1 - RGB[..., 0] / 255, atol=1e-6)


def test_a_transparent_palette_entry(tmp_path):
    image = Image.fromarray(RGB[..., 0] % 2).convert("P")
    image.save(tmp_path / "a.png", transparency=0)
    assert_array_equal(open_cube(tmp_path / "a.png").stored()[0], np.where(RGB[..., 0] % 2, 1, 255))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(10))
def test_orientation_is_applied_once(tmp_path, suffix, orientation):
    image = Image.fromarray(RGB)
    image.save(tmp_path / f"plain{suffix}")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image.save(tmp_path / f"tagged{suffix}", exif=exif)
    expected = Image.fromarray(np.moveaxis(open_cube(tmp_path / f"plain{suffix}").stored(), 0, 2))
    expected.getexif()[ExifTags.Base.Orientation] = orientation
    cube = open_cube(tmp_path / f"tagged{suffix}")
    assert_array_equal(np.moveaxis(cube.stored(), 0, 2), ImageOps.exif_transpose(expected))
    assert any("dpi" not in note for note in cube.notes) == (2 <= orientation <= 8)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
@pytest.mark.parametrize(
    ("dpi", "size_mm"), [((300, 300), 25.4 / 300), ((72, 72), None), ((204, 98), None), (None, None)]
)
def test_only_a_real_resolution_gives_a_scale(tmp_path, suffix, dpi, size_mm):
    Image.fromarray(RGB).save(tmp_path / f"a{suffix}", **({"dpi": dpi} if dpi else {}))
    assert open_cube(tmp_path / f"a{suffix}").pixel_size_mm == size_mm


def test_a_cameras_resolution_is_no_scale(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLength] = 50
    Image.fromarray(RGB).save(tmp_path / "a.jpg", dpi=(300, 300), exif=exif)
    assert open_cube(tmp_path / "a.jpg").pixel_size_mm is None


def test_tiff_as_scanners_write_it(tmp_path):
    path, ink = tmp_path / "a.tif", RGB[..., 0] > 128
    Image.fromarray(ink).save(path, compression="group4")
    assert_array_equal(pixels_of(path)[..., 0], ink)
    tifffile.imwrite(path, ink, photometric="miniswhite")
    assert_array_equal(pixels_of(path)[..., 0], ~ink)
    tifffile.imwrite(path, RGB[..., 0], photometric="miniswhite", compression="lzw")
    assert_allclose(pixels_of(path)[..., 0], 1 - RGB[..., 0] / 255, atol=1e-6)
    tifffile.imwrite(path, RGB[..., 0].astype("u2") * 16, bitspersample=12)
    assert_allclose(pixels_of(path)[..., 0], RGB[..., 0] / 4095 * 16, atol=1e-6)
    tifffile.imwrite(path, np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate")
    assert_allclose(pixels_of(path), RGB / 255, atol=1e-6)
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(RGB[::2, ::2], subfiletype=1)
        tiff.write(RGB)
    assert_allclose(pixels_of(path), RGB / 255, atol=1e-6)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_jpeg_colours(tmp_path, name, mode):
    Image.new("RGB", (32, 16), (200, 100, 30)).convert(mode).save(tmp_path / name, compression="jpeg")
    assert_allclose(open_cube(tmp_path / name).spectrum(3, 3) * 255, (200, 100, 30), atol=3)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".pdf"])
def test_a_picture_cut_short(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.tile(RGB, (9, 9, 1))).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=f"a{suffix}.*cut short"):
        open_cube(path)


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"byteorder": ">"},
        {"bigtiff": True},
        {"compression": "lzw"},
        {"compression": "zlib", "tile": (16, 16)},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"truncate": True},
        {"ome": True},
        {"planarconfig": "separate"},
        {"planarconfig": "separate", "compression": "zlib"},
    ],
    ids=str,
)
def test_tiff_stacks(tmp_path, counts, how):
    tifffile.imwrite(tmp_path / "a.tif", counts, photometric="minisblack", **how)
    cube = open_cube(tmp_path / "a.tif")
    assert cube.kind is Kind.COUNTS
    assert_array_equal(cube.stored(), counts)


def test_tiff_with_interleaved_samples(tmp_path, counts):
    tifffile.imwrite(tmp_path / "a.tif", np.dstack(counts), photometric="minisblack", planarconfig="contig")
    assert_array_equal(open_cube(tmp_path / "a.tif").stored(), counts)


def test_tiff_labels_give_wavelengths(tmp_path, counts):
    tifffile.imwrite(
        tmp_path / "a.tif", counts, imagej=True, metadata={"Labels": ["650nm", "550nm", "450nm"]}
    )
    cube = open_cube(tmp_path / "a.tif")
    assert cube.wavelengths_nm == (450, 550, 650)
    assert_array_equal(cube.stored(), counts[::-1])


@pytest.mark.parametrize("how", [{}, {"compression": "zlib"}, {"imagej": True, "truncate": True}], ids=str)
def test_a_stack_cut_anywhere_never_loses_bands_silently(tmp_path, counts, how):
    tifffile.imwrite(tmp_path / "a.tif", counts, photometric="minisblack", **how)
    whole = (tmp_path / "a.tif").read_bytes()
    for length in range(1, len(whole) - 40, 13):
        (tmp_path / "a.tif").write_bytes(whole[:length])
        with pytest.raises(InputError):
            open_cube(tmp_path / "a.tif").stored()


def test_tiff_pages_that_are_not_bands(tmp_path, counts):
    tifffile.imwrite(tmp_path / "letter.tif", np.stack([RGB, 255 - RGB]))
    with pytest.raises(AmbiguousFileError, match="--page 2"):
        open_cube(tmp_path / "letter.tif")
    assert_allclose(pixels_of(tmp_path / "letter.tif", page=2), 1 - RGB / 255, atol=1e-6)
    for band in (counts[0], counts[1, :5]):
        tifffile.imwrite(tmp_path / "uneven.tif", band, append=True)
    with pytest.raises(InputError, match=r"unequal size.*page 2 is 5 rows"):
        open_cube(tmp_path / "uneven.tif")
    assert_array_equal(open_cube(tmp_path / "uneven.tif", ReadOptions(page=2)).stored()[0], counts[1, :5])


@pytest.mark.parametrize("dpi", [150, 300, 437])
def test_a_scanned_pdf_gives_the_scans_own_pixels(tmp_path, dpi):
    scan = np.tile(RGB, (13, 9, 1))
    with pdfium.PdfDocument.new() as document:
        document.new_page(72, 144)
        width, height = scan.shape[1] * 72 / dpi, scan.shape[0] * 72 / dpi
        page, image = document.new_page(width, height), pdfium.PdfImage.new(document)
        image.set_bitmap(pdfium.PdfBitmap.from_pil(Image.fromarray(scan)))
        image.set_matrix(pdfium.PdfMatrix().scale(width, height))
        page.insert_obj(image)
        page.gen_content()
        document.save(tmp_path / "a.pdf")
    with pytest.raises(AmbiguousFileError, match="Which of its 2 pages"):
        open_cube(tmp_path / "a.pdf")
    with pytest.raises(InputError, match="no page 3"):
        pixels_of(tmp_path / "a.pdf", page=3)
    assert pixels_of(tmp_path / "a.pdf", page=1).shape == (600, 300, 1)
    assert_allclose(pixels_of(tmp_path / "a.pdf", page=2), scan / 255, atol=1e-6)
    assert open_cube(tmp_path / "a.pdf", ReadOptions(page=2)).pixel_size_mm == pytest.approx(25.4 / dpi)


@pytest.fixture
def folder(tmp_path, counts):
    def write(*names):
        for name, band in zip(names, [*counts, *counts], strict=False):
            Image.fromarray(band).save(tmp_path / name)
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("names", "wavelengths_nm"),
    [
        (["b1.png", "b2.png", "B10.PNG"], None),
        (["1_uv.tif", "2_blue.tif", "10_ir.tif"], None),
        (["case7_9.png", "case7_10.png", "case7_11.png", "preview.png"], None),
        (["page1.9.png", "page1.10.png", "page1.11.png"], None),
        (["0.5.png", "0.55.png", "0.6.png"], None),
        (["c_450nm.png", "b_550.5 nm.tif", "a_1000NM.png", "white.png"], (450, 550.5, 1000)),
    ],
)
def test_band_images_in_numeric_order(folder, counts, names, wavelengths_nm):
    path = folder(*names)
    for stray in ("Thumbs.db", "._b1.png", ".DS_Store", "notes.txt"):
        (path / stray).write_bytes(b"\0")
    cube = open_cube(path)
    assert_array_equal(cube.stored(), counts)
    assert cube.wavelengths_nm == wavelengths_nm
    assert [file.name for file in cube.files] == names[:3]
    assert all(name in " ".join(cube.notes) for name in names)
    assert_array_equal(open_cube(cube.files[0], ReadOptions.from_record(cube.read_options)).stored(), counts)


def test_gaps_are_flagged(folder):
    cube = open_cube(folder("400nm.png", "410nm.png", "420nm.png", "440nm.png"))
    assert "between 420 and 440 nm" in " ".join(cube.notes)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["450nm.png", "550nm.png", "550nm - Copy.png"], "two images for 550 nm"),
        (["b1.png", "b01.png", "b2.png"], "two images of one band"),
        (["b1.png", "b2.png", "b2.tif"], "two images of one band"),
        (["front1.png", "front2.png", "back1.png", "back2.png"], "several series"),
        (["p1_1.png", "p1_2.png", "p2_1.png", "p2_2.png"], "several series"),
        (["a.png"], "only one image"),
        ([], "no PNG"),
    ],
)
def test_folders_that_are_not_one_series(folder, names, cause):
    with pytest.raises(InputError, match=cause):
        open_cube(folder(*names))


def test_band_images_must_agree(folder, counts):
    path = folder("1.png", "2.png")
    for odd in (counts[0, :5], RGB[..., 0]):
        Image.fromarray(odd).save(path / "3.png")
        with pytest.raises(InputError, match=r"unequal size or depth.*3\.png"):
            open_cube(path)


def test_a_band_may_be_stored_with_three_channels_but_not_in_colour(tmp_path):
    Image.fromarray(RGB[..., 0]).save(tmp_path / "1.png")
    Image.fromarray(RGB[..., 1]).convert("RGB").save(tmp_path / "2.png")
    assert_array_equal(pixels_of(tmp_path), RGB[..., :2])
    Image.fromarray(RGB).save(tmp_path / "2.png")
    with pytest.raises(InputError, match=r"2\.png is in colour"):
        pixels_of(tmp_path)


def test_a_damaged_band_is_named_when_met(folder):
    path = folder("1.png", "2.png")
    (path / "2.png").write_bytes((path / "2.png").read_bytes()[:-25])
    cube = open_cube(path)
    with pytest.raises(InputError, match=r"2\.png is damaged"):
        cube.band(1)


def test_a_large_folder_is_read_from_several_threads(folder, counts, monkeypatch):
    monkeypatch.setattr(sources, "DECODED_BYTES_IN_MEMORY", counts[0].nbytes)
    cube = open_cube(folder("1.png", "2.png", "3.png"))
    with ThreadPoolExecutor(4) as pool:
        spectra = list(pool.map(lambda place: cube.spectrum(*place), np.ndindex(7, 11)))
    assert_array_equal(spectra, counts.reshape(3, -1).T)
