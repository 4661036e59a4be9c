"""ARFF files, and their frames as event tables."""

from pathlib import Path
from types import SimpleNamespace

import arff
import numpy as np
import pandas as pd

import stes
from benchmarks.harness import Feature, Peer, floor, tenfold
from benchmarks.inputs import SEED, episodes


def instances(count):
    """A plain table of ten numbers and a label, and one with a sequence of 50 values."""
    random = np.random.default_rng(SEED)
    labels = pd.Categorical(random.choice(["wet", "dry", "icy"], count))
    plain = pd.DataFrame(random.normal(size=(count, 10)).round(3)).add_prefix("value")
    plain["road"] = labels
    flow = random.normal(size=(count, 50)).cumsum(axis=1).round(2)
    sequences = pd.DataFrame({"flow": list(flow), "road": labels})
    stes.write_arff(plain, plain_path := Path(f"plain {count}.arff"))
    stes.write_arff(sequences, sequence_path := Path(f"sequences {count}.arff"))
    return SimpleNamespace(
        plain=plain,
        plain_path=plain_path,
        sequences=sequences,
        sequence_path=sequence_path,
        events=episodes(count),
    )


def liac_rows(path):
    return arff.loads(Path(path).read_text())["data"]


def liac_write(given):
    kinds = [(name, "NUMERIC") for name in given.plain.columns[:-1]]
    kinds.append(("road", list(given.plain["road"].cat.categories)))
    content = {"relation": "plain", "attributes": kinds, "data": given.plain.to_numpy()}
    Path("liac.arff").write_text(arff.dumps(content))


def turning_points(given):
    return np.diff(np.diff(np.stack(given.sequences["flow"])) > 0).nonzero()


def by_case_and_type(given):
    return given.events.groupby(["case", "type"]).indices


def bench_arff():
    yield from tenfold(
        "instances",
        instances,
        2_000,
        Feature(
            "read_arff",
            lambda given: stes.read_arff(given.plain_path),
            Peer(
                "liac-arff",
                lambda given: pd.DataFrame(liac_rows(given.plain_path)).to_numpy(),
            ),
        ),
        Feature(
            "read_arff, sequences",
            lambda given: stes.read_arff(given.sequence_path),
            floor("liac-arff reads them as strings", lambda given: liac_rows(given.sequence_path)),
        ),
        Feature(
            "write_arff",
            lambda given: stes.write_arff(given.plain, "ours.arff"),
            Peer(
                "liac-arff",
                liac_write,
                read=lambda _: liac_rows("ours.arff"),
                read_theirs=lambda _: liac_rows("liac.arff"),
            ),
        ),
        Feature(
            "arff_events",
            lambda given: stes.arff_events(given.sequences),
            floor("NumPy finds the turning points", turning_points),
        ),
        Feature(
            "to_arff_frame",
            lambda given: stes.to_arff_frame(given.events),
            floor("pandas groups by case and type", by_case_and_type),
        ),
    )
