import numpy as np

from inkprism.analysis.spectral.scatter import Scatter


def test_a_lasso_finds_one_rare_stroke_and_a_hot_pixel_does_not_squash_the_plot():
    x, y = np.random.default_rng(0).normal(0, 1, (2, 500, 500))
    x[7, :25], y[7, :25] = 20, 0
    x[9, 9], y[9, 9] = -1e6, 0
    x[11] = np.nan
    scatter = Scatter.of(x, y)
    assert scatter.counts.sum() == 499 * 500
    assert scatter.x_range[0] > -10
    assert np.array_equal(scatter.inside([(15, -1), (25, -1), (25, 1), (15, 1)]), x == 20)
