import numpy as np
import pytest

from randlang import _core

binned_mean, crossing, slope = _core.binned_mean, _core.crossing, _core.slope


def test_a_slope_is_that_of_numpy_with_the_error_of_its_replicas():
    x, samples = [1, 2, 5, 9], np.random.default_rng(0).normal(size=(4, 40))
    each = np.polyfit(np.log(x), samples, 1)[0]
    found, student = slope(x, samples, of_logs=False), 2.0662 / 2  # t of 39 degrees, at two deviations
    assert (found.value, found.error) == pytest.approx(
        (each.mean(), student * each.std(ddof=1) / 40**0.5), rel=1e-4
    )


def test_noise_that_all_points_share_moves_no_exponent():
    noise = np.random.default_rng(0).normal(size=40)
    found = slope([1, 2, 5], [x**0.3 * (10 + noise) for x in (1, 2, 5)])
    assert (found.value, found.error) == pytest.approx((0.3, 0), abs=1e-12)


def test_nearly_dependent_columns_keep_their_digits():
    # The normal equations would lose every digit here.
    x = 1e9 * (1 + 1e-7 * np.arange(5))
    assert slope(x, 3 * np.log(x / 1e9)[:, None], of_logs=False).value == pytest.approx(3, rel=1e-5)
    assert np.isnan(slope([7, 7], [[1], [2]]).value)


def test_the_error_of_a_crossing_covers_with_five_replicas():
    x, rng = np.array([0.1, 0.15, 0.2, 0.3]), np.random.default_rng(1)
    curves = np.array([(x / 0.17) ** power for power in (1, 3)])[..., None]
    assert crossing(x, *curves).value == pytest.approx(0.17)
    found = [crossing(x, *curves * rng.normal(1, 0.1, (2, 4, 5))) for _ in range(600)]
    assert 0.91 < np.mean([abs(one.value - 0.17) < 2 * one.error for one in found]) < 0.98


def test_curves_that_do_not_meet_have_no_crossing():
    assert np.isnan(crossing([1, 2, 3], [[1], [1], [1]], [[2], [3], [5]]).value)


def test_binned_means():
    found = binned_mean([0, 1, 2, 3, 4, 8], [9, 1, 2, 6, np.nan, 9], [1, 1, 3, 1, 0, 1], [1, 2, 4, 8])
    np.testing.assert_array_equal(found, [1, 3, np.nan])


@pytest.mark.parametrize(
    "call",
    [
        lambda: slope([1], [[1]]),
        lambda: slope([1, 2], [[1]]),
        lambda: slope([1, 2], [[1], [1, 2]]),
        lambda: slope([1, 2], [[], []]),
        lambda: crossing([1, 2], [[1], [2]], [[2], [1]]),
        lambda: binned_mean([1], [1], [1], [2, 1]),
        lambda: binned_mean([1], [], [1], [1, 2]),
    ],
)
def test_bad_shapes_are_refused(call):
    with pytest.raises(ValueError):
        call()
