"""Whatever a user types or a file holds, our parsers give a result or an `InputError`.

Each case changes a good input at random. `STES_FUZZ_CASES=5000` tries that many for each parser,
and `STES_FUZZ_SEED` is the seed of the first.
"""

import os
import random
import re
import traceback
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import stes
from stes.detection import parse_detector

CASES = int(os.environ.get("STES_FUZZ_CASES", 40))
FIRST_SEED = int(os.environ.get("STES_FUZZ_SEED", 0))
STORED = Path(__file__).parent / "stored"

ODD_TOKENS = [
    *"\"'`()[]{},;|\t\n\r#%@?\\/:=<>-+.*\0 é²٣\ufeff",
    *["", "0", "-1", "1e999", "1e-999", "nan", "inf", "9" * 25, "1000000", "0.5", "NA", "p101"],
    *["0000-00-00", "9999-12-31", "24:00", "Z", "+25:00", "time", "site", "value", "(" * 400],
]
RULES = [
    "rain >= 1 and not `air temp` > p90",
    "1 <= rain < 5 or (sky == 'fog')",
    "sky in ('fog', 'mist') and rain < `air temp`",
]
DETECTORS = ["anomaly in rain side=high", "IsolationForest in rain window=5"]
DURATIONS = ["3D", "90min", "1.5h", "2", "1MS", "QS-DEC", "W", "2 days", "P1DT2H", "1D 06:00:00"]
SERIES = [
    "date,a,b\n2020-01-01,1,0\n2020-01-02,T,>5\n2020-01-03,,2.5\n2020-01-04,3,-9999\n",
    "Rain\n\nsite;time;lat;lon;mm\n-;-;deg;deg;mm\na;13.01.2020 09:00;60,1;5;1,5\n"
    "a;14.01.2020 09:00;60,1;5;0\nb;13.01.2020 09:00;61;6;2\n",
    "# USGS\nagency_cd\tsite_no\tdatetime\t1_00060_00003\t1_00060_00003_cd\n"
    "5s\t15s\t20d\t14n\t10s\nUSGS\t01\t2020-01-01\t5\tA\nUSGS\t01\t2020-01-02\tIce\tP\n",
    "year month day flow\n2020 1 1 4.5\n2020 1 2 5\n2020 1 3 6\n",
    "station,year,jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec\nx,2020,1,2,3,4,5,6,7,8,9,1,2,3\n",
    'id,time,rain\n#1,2020-01-01T00:00+01:00,1\n"b,c",2020-01-01T01:00+01:00,2\n'
    "#1,2020-01-01T02:00+01:00,0\n",
]
EVENTS = [
    "type,start,end,lon,lat\nA,2020-01-01 10:00,2020-01-02,5,60\nB,2020-01-03,,5.5,60.5\n",
    'type,time,id,geometry\nA,1,a,"POLYGON ((0 0, 1 0, 1 1, 0 0))"\nB,2,b,POINT (1 2)\n',
    "case,activity,date,time\n1,x,1/13/2020,9:05 PM\n1,y,1/14/2020,0905\n",
]
ARFF = [
    "% cases\n@relation 'a b'\n@attribute id string\n@attribute when date \"yyyy-MM-dd\"\n"
    "@attribute n numeric\n@attribute class {yes,'no way'}\n@data\n"
    "a,2020-01-01,1.5,yes\n'b c',?,?,'no way',{2}\n{0 c,2 3,3 yes}\n",
    "@relation r\n@attribute bag relational\n@attribute t integer\n@attribute e {x,y}\n@end bag\n"
    '@attribute class {p,q}\n@data\n"1,x\\n2,y",p\n"3,y",q\n',
]


def changed(rng, texts):
    """Return one of some texts, with a few of its tokens replaced, added, removed or repeated."""
    tokens = re.findall(r"\w+|\W", rng.choice(texts))
    for _ in range(rng.choice([1, 1, 2, 4])):
        first = rng.randrange(len(tokens) + 1)
        stop = first + rng.choice([0, 1, 1, 1, 3, 30])
        other = re.findall(r"\w+|\W", rng.choice(texts))
        new = [[rng.choice(ODD_TOKENS)], [rng.choice(other)], [], tokens[first:stop] * 2]
        tokens[first:stop] = rng.choices(new, [3, 2, 1, 1])[0]
    return "".join(tokens)


@cache
def weather():
    rng, dims = np.random.default_rng(0), ("site", "time")
    variables = {
        "rain": (dims, rng.gamma(1, 2, (2, 40))),
        "air temp": (dims, rng.normal(size=(2, 40))),
        "sky": (dims, rng.choice(["fog", "sun"], (2, 40))),
    }
    return xr.Dataset(variables, {"time": pd.date_range("2020", periods=40)})


def rule(rng, folder):
    if rng.random() < 0.2:
        yield (text := changed(rng, DETECTORS))
        parse_detector(text)
    else:
        yield (text := changed(rng, RULES))
        stes.detect(weather(), text)


def duration(rng, folder):
    text = changed(rng, DURATIONS)
    option = rng.choice(["min_duration", "join_gap", "step", "within", "lag", "max_delay"])
    yield option, text
    if option == "within":
        points = {"type": "A", "start": pd.date_range("2020", periods=2), "x": 0, "y": 0}
        stes.follow_points(pd.DataFrame(points), distance=1, within=text)
    elif option == "lag":
        stes.similarity(stes.detect(weather(), "rain > 1"), lag=text)
    elif option == "max_delay":
        stes.SimilarityStream("rain > 1", max_delay=text).update(weather()).similarity()
    else:
        stes.detect(weather(), "rain > 1", **{option: text})


def text_file(texts, name, read):
    def case(rng, folder):
        yield (text := changed(rng, texts))
        (folder / name).write_bytes(text.encode())
        read(folder / name)

    return case


def watch(path):
    stes.analyze.watch(path, when=">= 1", output=path.with_suffix(".jsonl"), final=True)


def saved_file(rng, folder):
    name, kind = rng.choice(
        [
            ("events_v2.nc", stes.EventMatrix),
            ("follow_graph_v1.parquet", stes.FollowGraph),
            ("stream_v1.npz", stes.SimilarityStream),
            ("stream_v2.npz", stes.SimilarityStream),
        ]
    )
    content = bytearray((STORED / name).read_bytes())
    first, length = rng.randrange(len(content)), rng.choice([1, 1, 1, 8, 512, len(content)])
    new = rng.choice([rng.randbytes(min(length, 512)), bytes(min(length, 512)), b""])
    yield name, first, length, new[:8]
    content[first : first + length] = new
    (folder / name).write_bytes(content)
    kind.load(folder / name)


PARSERS = {
    "rules": rule,
    "durations": duration,
    "series": text_file(SERIES, "series.csv", stes.read_series),
    "events": text_file(EVENTS, "events.csv", stes.read_events),
    "streamed rows": text_file(SERIES, "rows.csv", watch),
    "arff": text_file(ARFF, "cases.arff", stes.read_arff),
    "saved files": saved_file,
}
"""Each yields its input, and then hands it to stes."""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("parser", PARSERS)
def test_only_input_errors_are_raised(parser, tmp_path, monkeypatch):
    monkeypatch.setenv("STES_MEMORY", "1.5GB")
    faults, refused = {}, 0
    for seed in range(FIRST_SEED, FIRST_SEED + CASES):
        case = PARSERS[parser](random.Random(seed), tmp_path)
        given = next(case)
        try:
            next(case, None)
        except stes.InputError:
            refused += 1
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            *_, ours = (frame for frame in frames if f"stes{os.sep}" in frame.filename)
            place = f"{ours.filename}:{ours.lineno} {type(error).__name__}"
            faults.setdefault(place, f"{error!s:.100}; seed {seed}: {given!r:.400}")
    assert not faults, "\n".join(f"{place}: {example}" for place, example in faults.items())
    assert refused or CASES < 40  # A few cases, as when one is repeated, may all be valid.
