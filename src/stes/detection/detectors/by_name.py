"""The parsing of detectors from text, such as "anomaly side=high" or "IsolationForest in flow"."""

import json
import re
from contextlib import suppress
from typing import Any

from stes.detection.detectors.learned import Detector, Learned
from stes.detection.detectors.seasonal import Anomalies
from stes.detection.language.syntax import check_options, name_and_options
from stes.model.matrix import EventMatrix
from stes.runtime import InputError


def parse_detector(text: str, known_events: EventMatrix | None = None) -> Detector:
    """Build a detector from text of the form "NAME in VARIABLES key=value ...".

    The name is "anomaly" or a scikit-learn class, and the rest is optional. No text is run as code.

    >>> parse_detector("anomaly in tmax side=high min_score=3")
    Anomalies(min_score=3, side='high', variable='tmax')
    """
    name, named, texts = name_and_options(text)
    variables = [variable.strip(" `") for variable in named.split(",")] if named else None
    options = {key: _value(value) for key, value in texts.items()}
    if name.lower() in ("anomaly", "anomalies"):
        check_options(name, options, ["min_score", "side"])
        return Anomalies(variable=named or None, **options)
    estimator = _estimator(name)
    check_options(name, options, ["window", "seed", *estimator.get_params()])
    ours = {key: options.pop(key) for key in ("window", "seed") if key in options}
    return Learned(
        estimator.set_params(**options), known_events=known_events, variables=variables, **ours
    )


def _estimator(name: str) -> Any:
    from sklearn.utils import all_estimators

    for known, kind in all_estimators():
        if known.lower() == re.sub(r"[-_ ]", "", name).lower():
            with suppress(TypeError):  # it wraps another estimator, which a name cannot give
                return kind()
    raise InputError(
        f"There is no detector {name}. Name anomaly, or a scikit-learn class such as "
        "IsolationForest, LocalOutlierFactor, OneClassSVM or RandomForestClassifier."
    )


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower().replace("none", "null"))
    except ValueError:
        return text.strip("'\"")
