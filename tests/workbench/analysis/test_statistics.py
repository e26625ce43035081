from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.calibration import calibrate
from workbench.analysis.statistics import (
    TaskDifferences,
    TaskSums,
    correct,
    mcnemar,
    mean_interval,
    paired_test,
    pass_at_k,
    pass_hat_k,
    rate_interval,
    wilson,
)

counts = st.integers(1, 400).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
quarters = st.lists(st.integers(-4, 4).map(lambda d: d / 4), min_size=1, max_size=60)


@given(counts)
def test_wilson_agrees_with_scipy_and_is_the_interval_of_single_trials(count):
    k, n = count
    assert wilson(k, n) == pytest.approx(
        stats.binomtest(k, n).proportion_ci(method="wilson"), abs=1e-9
    )
    assert rate_interval(TaskSums.of([(1, 1)] * k + [(0, 1)] * (n - k))) == pytest.approx(
        wilson(k, n)
    )


def test_nothing_has_no_interval():
    assert (
        wilson(0, 0)
        is rate_interval(TaskSums.of([]))
        is mean_interval(TaskSums.of([(3, 1)]))
        is None
    )


def test_trials_that_always_agree_are_worth_one_trial():
    assert rate_interval(TaskSums.of([(8, 8)] * 6 + [(0, 8)] * 4)) == pytest.approx(wilson(6, 10))


def test_the_interval_of_a_mean_is_students():
    values = [3.0, 4.5, 9.0, 1.0, 4.0]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(TaskSums.of((value, 1) for value in values)) == pytest.approx(expected)


@given(counts)
def test_mcnemar_is_the_exact_binomial_test(count):
    up, n = count
    assert mcnemar(up, n - up) == pytest.approx(stats.binomtest(up, n).pvalue, rel=1e-6)


@pytest.mark.parametrize(
    ("method", "corrected"),
    [("holm", [0.16, 0.006, 1, 0.16, 1, 0.06]), ("fdr_bh", [0.06, 0.006, 0.6, 0.06, 0.9, 0.036])],
)
def test_corrections_give_the_worked_values(method, corrected):
    p_values = [0.04, 0.001, 0.5, 0.04, 0.9, 0.012]
    assert correct(p_values, method) == pytest.approx(corrected)
    assert correct([], method) == []


@given(st.lists(st.booleans(), min_size=1, max_size=7), st.integers(1, 8))
def test_pass_k_is_the_share_of_all_draws(trials, k):
    draws = list(combinations(trials, k))
    chances = pass_hat_k(len(trials), sum(trials), k), pass_at_k(len(trials), sum(trials), k)
    if draws:
        assert chances == pytest.approx([np.mean([f(draw) for draw in draws]) for f in (all, any)])
    else:
        assert chances == (None, None)


def test_single_trials_take_mcnemar_and_repeated_ones_the_t_test():
    single = paired_test(TaskDifferences.of([1] * 61 + [-1] * 27 + [0] * 312))
    assert (single.method, round(single.p_value, 5)) == ("exact McNemar", 0.00037)
    gaps = [0.25, 0.5, -0.25, 0, 0.75, 0.25, 0.5, 0, 0.25, -0.5, 0.25, 0.5]
    repeated, expected = paired_test(TaskDifferences.of(gaps)), stats.ttest_1samp(gaps, 0)
    assert (repeated.method, repeated.p_value) == ("paired t", pytest.approx(expected.pvalue))
    assert repeated.interval == pytest.approx(expected.confidence_interval())


@pytest.mark.parametrize("gaps", [[0.5], [0.5] * 3, [1] * 5, [0.25] * 4 + [0] * 40, [0] * 30])
def test_a_few_tasks_that_agree_prove_nothing(gaps):
    test = paired_test(TaskDifferences.of(gaps))
    assert test.p_value > 0.05
    assert test.interval is None or test.interval[0] < test.interval[1]


@given(quarters)
def test_swapping_the_runs_mirrors_the_test(gaps):
    test, mirrored = (paired_test(TaskDifferences.of(sign * d for d in gaps)) for sign in (1, -1))
    assert 0 < test.p_value == mirrored.p_value <= 1
    if test.interval:
        low, high = test.interval
        assert -1 <= low <= test.difference <= high <= 1
        assert mirrored.interval == pytest.approx((-high, -low))


@pytest.mark.parametrize(("tasks", "trials"), [(10, 4), (20, 4), (50, 2), (50, 4)])
def test_equal_models_differ_about_one_time_in_twenty(tasks, trials):
    found = calibrate(tasks, trials, repeats=2000)
    assert 0.03 <= found.false_alarms <= 0.065
    assert all(0.93 <= share <= 0.975 for share in found[1:])


def test_the_detectable_difference_shows_about_four_times_in_five():
    random = np.random.default_rng(1)
    gaps = (random.binomial(4, 0.5, (1500, 60)) - random.binomial(4, 0.5, (1500, 60))) / 4
    size = np.median([paired_test(TaskDifferences.of(row)).detectable for row in gaps.tolist()])
    shown = [paired_test(TaskDifferences.of(row)).p_value < 0.05 for row in (gaps + size).tolist()]
    assert np.mean(shown) == pytest.approx(0.8, abs=0.04)
