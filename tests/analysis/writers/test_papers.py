import cv2
import numpy as np
import pytest

from inkprism.analysis.writers import sreeraj
from inkprism.analysis.writers.characters import cut_characters, measure_character


def test_the_features_of_a_letter_p():
    ink = np.zeros((100, 70), np.uint8)
    cv2.line(ink, (12, 10), (12, 90), 1, 5)
    cv2.circle(ink, (32, 30), 20, 1, 5)
    character = measure_character(ink > 0)
    assert character.features.shape == (76,)
    assert len(character.loops) == 1
    assert character.loops[0].mean(axis=0) == pytest.approx((32, 30), abs=2)
    assert character.ends[-1] == pytest.approx((12, 90), abs=6)


def test_the_papers_measures():
    found = sreeraj.measures(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1]))
    assert found == pytest.approx(
        {"sensitivity": 0.75, "specificity": 0.75, "precision": 5 / 6, "f_measure": 11 / 15}
    )


def test_a_small_letter_is_a_character_but_a_dot_is_not():
    ink = np.zeros((30, 150), bool)
    for place, height in enumerate([20, 20, 20, 7, 3]):
        ink[2 : 2 + height, 30 * place : 30 * place + 5] = True
    assert [len(character) for character in cut_characters(ink)] == [20, 20, 20, 7]
