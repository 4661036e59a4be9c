import pytest
from detection.cases import dataset, marks

from stes import InputError, detect

SERIES = dataset(
    **{"a": [[-1.0, 1, 2, 3]], "Max Temp (°C)": [[0.0, 0, 5, 5]], "p90": [[0, 1, 0, 1]]}
)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("a>=2", "..##"),
        ("A ≥ 2", "..##"),
        ("2 <= a", "..##"),
        ("a = 1", ".#.."),
        ("a != 1", "#.##"),
        ("a<-.5e0", "#..."),
        ("a > −1", ".###"),
        ("1 <= a < 3", ".##."),
        ("a > 1 AND < 3", "..#."),
        ("(a < 0) | ~(a < 3)", "#..#"),
        ("a in (1, 3)", ".#.#"),
        ("a < 0 or a > 0 and a > 2", "#..#"),
        ("`Max Temp (°C)` > a", "#.##"),
        ("`p90` == 1", ".#.#"),
        ("`p90` == True", ".#.#"),
        ("a > P50", "..##"),
    ],
)
def test_spellings(rule, expected):
    assert marks(detect(SERIES, rule)) == expected


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("", "ends where"),
        ("a >=", "ends where it needs a number"),
        ("a >= 25,4", "decimal point"),
        ("a >= 25mm", "no unit"),
        ("(a > 1", r'needs "\)"'),
        ("Max Temp > 1", "backticks"),
        ("1 > 2", "two constants"),
        ("a > p101", "p0 to p100"),
        ("rain > 1", "names rain, which is not there"),
        ("a > nan", "no number"),
        ("__import__('os').getcwd() > 1", "needs one of"),
        ("(" * 2000, "nests"),
    ],
)
def test_mistakes(rule, message):
    with pytest.raises(InputError, match=message):
        detect(SERIES, rule)
