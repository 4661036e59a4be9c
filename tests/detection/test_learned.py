import numpy as np
import pandas as pd
import pytest
from detection.cases import assert_same, dataset, gauge, marks
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM
from sklearn.tree import DecisionTreeClassifier

from stes import InputError, StesWarning, detect
from stes.detection.detectors.learned import Learned
from stes.detection.detectors.seasonal import Anomalies


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize(
    "estimator",
    [
        IsolationForest(n_estimators=10, random_state=0),
        LocalOutlierFactor(),
        make_pipeline(StandardScaler(), OneClassSVM(nu=0.1)),
    ],
)
def test_an_outlier_detector_is_fitted_to_each_sites_complete_windows(estimator):
    values = noise(2, 120) * [[1], [50]]
    values[0, 60] = np.nan
    events = detect(values, Learned(estimator, window=3))
    for site, row in enumerate(values):
        steps = [t for t in range(1, 119) if not np.isnan(row[t - 1 : t + 2]).any()]
        windows = [row[t - 1 : t + 2] for t in steps]
        assert np.flatnonzero(~events.is_missing()[site]).tolist() == steps
        assert events.is_event()[site, steps].tolist() == list(estimator.fit_predict(windows) == -1)


def test_the_seed_decides_and_the_estimator_is_left_alone():
    forest, values = IsolationForest(n_estimators=5), noise(2, 200)
    assert_same(detect(values, forest), detect(values, Learned(forest, seed=0)))
    assert marks(detect(values, forest)) != marks(detect(values, Learned(forest, seed=1)))
    assert (forest.random_state, hasattr(forest, "estimators_")) == (None, False)


def test_a_classifier_learns_from_some_sites_and_steps():
    a, b = np.sign(noise(2, 3, 300))
    series = dataset(a=a, b=b)
    rises = np.pad((a[:, :-1] < a[:, 1:]) & (b[:, 1:] > 0), ((0, 0), (1, 0)))
    labels = detect(rises[:1, :200], "== 1")
    tree = DecisionTreeClassifier()
    events = detect(series, Learned(tree, window=2, known_events=labels, variables=["a", "b"]))
    np.testing.assert_array_equal(events.is_event(), rises)


def test_a_fitted_classifier_is_used_as_it_is():
    tree = DecisionTreeClassifier().fit([[0], [10]], [False, True])
    assert marks(detect([[1, 9, np.nan]], tree)) == ".#?"


@pytest.mark.parametrize(
    ("when", "message"),
    [
        (LinearRegression(), "outlier detector or classifier"),
        (DecisionTreeClassifier(), "needs `known_events=`"),
        (
            Learned(DecisionTreeClassifier(), known_events=detect(np.ones((1, 30)), "> 0")),
            "must mark",
        ),
        (Learned(IsolationForest(contamination=7)), "contamination"),
        (Learned(IsolationForest(), window=0), "window"),
        (Anomalies(side="up"), "both, high, low"),
        (Anomalies(min_score=0), "above 0"),
    ],
)
def test_mistakes(when, message):
    with pytest.raises(InputError, match=message):
        detect(noise(1, 30), when)


def test_the_score_follows_the_seasons_mean_and_spread():
    angle = np.arange(7305) * 2 * np.pi / 365.25
    values = 10 - 12 * np.cos(angle) + (2 + np.cos(angle)) * noise(7305).clip(-2.5, 2.5)
    values[[1461, 1644, 2009]] += [20, 8, -8]  # in midwinter, and in two calm midsummers
    for side, steps in {"both": [1461, 1644, 2009], "high": [1461, 1644], "low": [2009]}.items():
        assert (
            np.flatnonzero(detect(gauge(values), Anomalies(side=side)).is_event()).tolist() == steps
        )


def test_hourly_data_has_a_daily_cycle_too():
    values = 10 * np.sin(np.arange(2400) * np.pi / 12) + noise(2400).clip(-2, 2)
    values[1218] = 0  # a night as warm as the mean
    with pytest.warns(StesWarning, match="shorter than two years"):
        events = detect(gauge(values, freq="h"), Anomalies(min_score=6))
    assert np.flatnonzero(events.is_event()).tolist() == [1218]


def test_without_dates_it_is_the_modified_z_score():
    values = noise(1, 501) ** 3
    residuals = values - np.median(values)
    expected = np.abs(residuals) / (1.4826 * np.median(np.abs(residuals))) >= 3.5
    np.testing.assert_array_equal(detect(values, Anomalies()).is_event(), expected)


def test_dry_days_do_not_make_every_shower_an_anomaly():
    rng = np.random.default_rng(0)
    rain = rng.exponential(5, 3650) * (rng.random(3650) < 0.35)
    frame = gauge(rain).assign(flat=1.0, blank=np.nan)
    events = detect(frame, Anomalies())
    assert 0 < len(events.levels) < 0.02 * 3650
    assert events.levels.min() > 15
    assert events.coverage().loc[["flat", "blank"], "missing"].tolist() == [0, 3650]
    assert isinstance(events.time, pd.DatetimeIndex)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_ordinary_high_water_of_a_skewed_river_is_no_anomaly(sign):
    flow = np.exp(noise(7305).clip(-3, 3))
    flow[4000] = 300
    assert np.flatnonzero(detect(gauge(sign * flow), Anomalies()).is_event()).tolist() == [4000]
