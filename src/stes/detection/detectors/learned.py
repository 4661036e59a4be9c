"""Event detection by a scikit-learn outlier detector or classifier, applied to sliding windows."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stes.detection.evaluation import Evaluator, Outcome
from stes.detection.language.binding import Binder
from stes.detection.series.readings import Block
from stes.detection.series.source import Source
from stes.model import checks
from stes.model.matrix import EventMatrix, bits
from stes.model.time import Axis
from stes.runtime import Array, Bools, InputError, Ints

MIN_WINDOWS = 20
"""The fewest complete windows to fit an outlier detector. A site with fewer is missing."""


class Detector(ABC):
    """The base class of event detectors, which `detect` accepts as `when` in place of a rule."""

    @abstractmethod
    def judge(self, binder: Binder, source: Source, axis: Axis) -> Evaluator:
        """Prepare the detector for one series, and return the evaluator that decides its cells."""


def numeric_variables(binder: Binder, names: str | list[str] | None) -> tuple[str, ...]:
    """Resolve the names of a detector's variables, and refuse any that is not numeric."""
    if names is None and len(binder.names) > 1:
        raise InputError(
            f"The detector needs to know which variable to read, of {', '.join(binder.names)}."
        )
    found = tuple(map(binder.variable, names if isinstance(names, list | tuple) else [names]))
    for name in found:
        if binder.labels(name) is not None:
            raise InputError(f"The variable {name} holds labels, but the detector needs numbers.")
    return found


@dataclass(frozen=True)
class Learned(Detector):
    """A detector, for `detect`, that finds events with a scikit-learn estimator.

    A step is described by the `window` values around it, of each variable in turn, and is missing
    unless all were observed. An even window reaches one step further back than forward. The
    estimator that you pass is never changed.

    Parameters
    ----------
    estimator
        An outlier detector is fitted to each site alone, and its outliers are the events. A
        classifier is fitted to `known_events`, over all sites. One that is already fitted is used
        as it is; its events are the windows that it calls outliers, or any class but 0 or False.
    window
        The length of the sliding window, in time steps.
    known_events
        For a classifier: an `EventMatrix` of known events, missing where nothing is known. It may
        cover only some of the sites and steps.
    variables
        The names of the variables to read, if the series has several. The first gives the levels.
    seed
        The `random_state` of an estimator that has none.

    References
    ----------
    Xu and Beard, "A Unifying Framework for Analysis of Spatial-Temporal Event Sequence Similarity
    and Its Applications", section 2.1 (learning-based event detection).

    Examples
    --------
    >>> from sklearn.neighbors import LocalOutlierFactor
    >>> from stes import detect
    >>> flow = np.linspace(1, 2, 60)
    >>> flow[40] = 9
    >>> detect([flow], Learned(LocalOutlierFactor())).to_table()[["start", "end", "peak"]]
       start  end  peak
    0     40   41   9.0
    """

    estimator: Any
    _: KW_ONLY
    window: int = 1
    known_events: EventMatrix | None = None
    variables: str | list[str] | None = None
    seed: int = 0

    @property
    def name(self) -> str:
        """The estimator's class name, which is the default event type."""
        return type(self.estimator).__name__

    def judge(self, binder: Binder, source: Source, axis: Axis) -> Evaluator:
        """Validate and seed the estimator for one series. `detect` calls this method.

        Parameters
        ----------
        binder
            The resolver of variable names for the series.
        source
            The series of observations.
        axis
            The regular time steps on which events are detected.

        Returns
        -------
        Evaluator
            The object that decides which cells of the series are events.
        """
        from sklearn import base

        if not isinstance(self.estimator, base.BaseEstimator) or not (
            base.is_classifier(self.estimator) or base.is_outlier_detector(self.estimator)
        ):
            raise InputError(
                f"Expected a scikit-learn outlier detector or classifier, not {self.estimator!r}."
            )
        outliers = base.is_outlier_detector(self.estimator)
        fitted = self.known_events is None and _is_fitted(self.estimator)
        if not fitted and outliers == (self.known_events is not None):
            raise InputError(
                "A classifier needs `known_events=`, and an outlier detector takes none."
            )
        return _WindowEvaluator(
            numeric_variables(binder, self.variables),
            checks.whole("window", self.window),
            self.estimator if fitted else _seeded(self.estimator, self.seed),
            fitted,
            outliers,
            None if self.known_events is None else _known(self.known_events, source, axis),
        )


@dataclass(frozen=True)
class _WindowEvaluator:
    """The evaluator that applies a scikit-learn estimator to each step's sliding window."""

    variables: tuple[str, ...]
    window: int
    estimator: Any
    fitted: bool
    outliers: bool
    known: Array | None
    """Each cell's training label: 1 for an event, 0 for none, and -1 for unknown."""

    @property
    def needs(self) -> Literal["row", "all"]:
        return "row" if self.known is None else "all"

    def outcome(self, block: Block, sites: Ints) -> Outcome:
        model = self.estimator if self.known is None else self._trained(block, self.known)
        met, evaluated = np.zeros((2, *block[self.variables[0]].value.shape), bool)
        for row in range(len(sites)):
            steps, windows = self._windows(block, row)
            if len(steps) >= (1 if self.fitted or self.known is not None else MIN_WINDOWS):
                met[row, steps], evaluated[row, steps] = self._predict(model, windows), True
        return Outcome(bits.pack(met), bits.pack(evaluated & ~met))

    def _windows(self, block: Block, row: int) -> tuple[Ints, Array]:
        """Return the steps at which one site's window has no missing value, and those windows."""
        back = self.window // 2
        margins = back, self.window - 1 - back
        rows = [
            np.pad(block[n].value[row], margins, constant_values=np.nan) for n in self.variables
        ]
        windows = np.hstack([sliding_window_view(values, self.window) for values in rows])
        steps = np.flatnonzero(~np.isnan(windows).any(axis=1))
        return steps, windows[steps]

    def _trained(self, block: Block, known: Array) -> Any:
        examples, answers = [], []
        for row, labels in enumerate(known):
            steps, windows = self._windows(block, row)
            labelled = labels[steps] >= 0
            examples.append(windows[labelled])
            answers.append(labels[steps][labelled])
        if len(np.unique(np.concatenate(answers))) < 2:
            raise InputError(
                "`known_events=` must mark some events and some steps without, on the sites and "
                "steps of the series."
            )
        return self.estimator.fit(np.vstack(examples), np.concatenate(answers))

    def _predict(self, model: Any, windows: Array) -> Bools:
        from sklearn.base import clone

        try:
            if self.outliers and not self.fitted:
                model = clone(model)
                one_step = hasattr(model, "fit_predict")
                answers = (
                    model.fit_predict(windows) if one_step else model.fit(windows).predict(windows)
                )
            else:
                answers = model.predict(windows)
        except ValueError as error:
            raise InputError(f"{type(model).__name__} cannot use these windows: {error}") from error
        if answers.dtype.kind not in "biuf":
            raise InputError("The classifier's classes must be numbers, with 0 for no event.")
        return np.asarray(answers == -1 if self.outliers else answers != 0)


def _is_fitted(estimator: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return hasattr(estimator, "predict")


def _seeded(estimator: Any, seed: int) -> Any:
    from sklearn.base import clone

    settings = estimator.get_params()
    unset = [name for name in settings if name.endswith("random_state") and settings[name] is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, checks.seed_of(seed)))


def _known(labels: EventMatrix, source: Source, axis: Axis) -> Array:
    """Align known events with the series, as training labels: 1 event, 0 no event, -1 unknown."""
    if not isinstance(labels, EventMatrix):
        raise InputError("`known_events=` must be an EventMatrix, from `detect` or `from_array`.")
    cells = np.where(labels.is_missing(), np.int8(-1), labels.is_event())
    rows = labels.sites.get_indexer(source.site_table.index)
    columns = labels.time.get_indexer(axis.edges[:-1])
    return np.asarray(np.pad(cells, (0, 1), constant_values=-1)[np.ix_(rows, columns)])
