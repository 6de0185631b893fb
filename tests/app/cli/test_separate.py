import cv2
import numpy as np
import pytest
from PIL import Image

from inkprism.analysis.showthrough.almeida import Bilinear
from inkprism.analysis.showthrough.measures import q1
from inkprism.core.formats import open_cube
from inkprism.drivers.simulated import make_scene
from inkprism.drivers.simulated.two_sided import scan_both_sides
from inkprism.drivers.simulated.writers import written_page


@pytest.fixture(scope="module")
def sheet():
    pages = written_page(1, lines=6)[:, :1100], np.roll(written_page(2, lines=6), 30, axis=0)[:, :1100]
    return scan_both_sides(*pages, seed=3)


@pytest.fixture
def separate(inkprism, tmp_path):
    def run(front, back, *options):
        for name, pixels in (("a.png", front), ("b.png", back)):
            cv2.imencode(".png", pixels)[1].tofile(tmp_path / name)
        out = tmp_path / "out"
        answer = inkprism(
            "separate", tmp_path / "a.png", tmp_path / "b.png", "--out", out, "--json", *options
        )
        sides = [cv2.imdecode(np.fromfile(out / f"{side}.png", np.uint8), -1) for side in ("front", "back")]
        return answer.json, *sides

    return run


@pytest.mark.parametrize("quarter_turns", [0, 2], ids=["over its side", "over its top"])
def test_each_side_comes_back_in_its_own_orientation(separate, sheet, quarter_turns):
    (front, back), truths = sheet
    answer, *sides = separate(front, np.rot90(back, quarter_turns))
    assert answer["registration_error_px"] < 0.5
    assert q1(truths[0], sides[0]) > 22 > q1(truths[0], front) + 10
    assert q1(np.rot90(truths[1], quarter_turns), sides[1]) > 22


def test_what_has_nothing_behind_is_unchanged_and_masked(separate, sheet, tmp_path):
    front, back = sheet[0]
    _, cleaned, _ = separate(front, back[:400])
    apart = np.array(Image.open(tmp_path / "out" / "front-no-overlap.png"))
    assert apart[450:].all()
    assert not apart[50:350, 50:-50].any()
    assert np.array_equal(cleaned[450:], front[450:])


def test_colour_of_16_bits_keeps_its_depth_and_tone(separate, sheet):
    scans, truths = sheet
    tinted = [(scan[..., None] * [200.0, 235, 257]).astype(np.uint16) for scan in scans]
    _, front, _ = separate(*tinted)
    assert (front.dtype, front.shape) == (np.uint16, tinted[0].shape)
    assert q1(truths[0], front[..., 0]) > 22
    assert np.median(front, axis=(0, 1)) == pytest.approx(240 * np.array([200, 235, 257]), rel=0.01)


def test_faint_writing_survives(separate):
    front = written_page(1, lines=6)[:, :1100]
    front[:330] = 245 - (245 - front[:330]) // 6
    scans, truths = scan_both_sides(front, np.roll(written_page(2, lines=6), 20, axis=0)[:, :1100])
    _, cleaned, _ = separate(*scans)
    faint = front[:330] < 220
    assert np.mean(240.0 - cleaned[:330][faint]) > 0.95 * np.mean(240 - truths[0][:330][faint])


def test_pages_of_different_sheets_are_left_alone(separate, sheet):
    other = written_page(5, lines=6)[:, :1100]
    answer, front, back = separate(sheet[0][0], other)
    assert answer["outcome"] == "not_registered"
    assert np.array_equal(front, sheet[0][0])
    assert np.array_equal(back, other)


def test_control_points_register_what_the_search_cannot(separate, sheet):
    (front, back), truths = sheet
    large = cv2.resize(back, None, fx=1.6, fy=1.6)
    assert separate(front, large)[0]["outcome"] == "not_registered"
    points = ["--point", "100,100,1600,160", "--point", "1000,550,160,880", "--force"]
    assert q1(truths[0], separate(front, large, *points)[1]) > q1(truths[0], front) + 5


@pytest.mark.parametrize("method", ["misep", "ica"])
def test_the_papers_methods_undo_the_papers_mixture(separate, method):
    front, back = (written_page(writer, lines=6)[:, :1100] / 255 for writer in (1, 2))
    mixed = Bilinear(0.55, 0.15, 0.25, 0.05).mix(front, back[:, ::-1])
    scans = [
        np.uint8(250 * scan + np.random.default_rng(0).normal(0, 1, scan.shape))
        for scan in (mixed[0], mixed[1][:, ::-1])
    ]
    assert q1(front, separate(*scans, "--method", method)[1]) > q1(front, scans[0]) + 6


@pytest.mark.parametrize("sides", [("thin-cheque", "thin-cheque-back"), ("thin-cheque",)])
def test_a_cleaned_cube_shows_its_own_three_materials(inkprism, captured, tmp_path, sides):
    inkprism("separate", *map(captured, sides), "--out", tmp_path)
    clean, paper = open_cube(captured("cheque")).band(25), make_scene("cheque").labels == 0
    before, after = (open_cube(path).band(25) for path in (captured("thin-cheque"), tmp_path / "front.h5"))
    assert np.nanstd((after - clean)[paper]) < 0.5 * np.nanstd((before - clean)[paper])
    answer = inkprism("inks", tmp_path / "front.h5", "--out", tmp_path / "inks", "--json").json
    assert (answer["inks"], answer["simulated"]) == (3, True)


def test_one_side_with_nothing_through_is_left_alone(inkprism, captured, tmp_path):
    assert (
        inkprism("separate", captured("blue-inks"), "--out", tmp_path, "--json").json["outcome"]
        != "separated"
    )
