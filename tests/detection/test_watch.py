import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from detection.cases import random_values

from stes import detect, read_series, similarity
from stes.io.series import rows

RULE = ["--when", "wet: >= 1", "--min-duration", "2", "--join-gap", "1", "--measure", "ratio"]


def record(steps=90):
    time = pd.date_range("2020-01-01", periods=steps, name="date")
    return pd.DataFrame(random_values(0, steps=steps).T, time, ["007", "=1+1", "NA", "b"])


def parsed(text):
    """The events, by id, and the last similarities."""
    lines = [json.loads(line) for line in text.splitlines()]
    events = sorted((line for line in lines if line["kind"] == "event"), key=lambda e: e["id"])
    return events, [line for line in lines if line["kind"] == "similarity"][-1]


def assert_equals_batch(text, series):
    events, last = parsed(text)
    batch = detect(series, ">= 1", min_duration=2, join_gap=1, name="wet")
    table = batch.to_table().sort_values("id")
    assert [(e["id"], e["end"], e["total"], e["cut"]) for e in events] == [
        (row.id, row.end.isoformat(), pytest.approx(row.total), row.cut)
        for row in table.itertuples()
    ]
    expected = similarity(batch, measure="ratio").loc[last["sites"], last["sites"]]
    assert len(expected) == batch.shape[0]
    np.testing.assert_allclose(np.array(last["similarity"], float), expected, atol=1e-12)


@pytest.fixture
def watch(run, monkeypatch, tmp_path):
    """Run the command on some text, which arrives in small pieces."""
    monkeypatch.setattr(rows, "_READ_BYTES", 350)
    monkeypatch.setattr(rows, "_READS_AT_ONCE", 1)

    def command(text, *options):
        (tmp_path / "input").write_bytes(text.encode())
        with (tmp_path / "input").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            return run("watch", *options)

    return command


@pytest.mark.parametrize(
    "spell",
    [
        lambda frame: frame.to_csv(),
        lambda frame: (
            "Daily rain\n\n" + frame.rename_axis(columns="site").stack().rename("mm").to_csv()
        ),
        lambda frame: (
            "\ufeff# gauges\r\n" + frame.to_csv(sep=";", decimal=",", lineterminator="\r\n")
        ),
        lambda frame: frame[:40].to_csv() + "\n" + frame[40:].to_csv().rstrip(),
        lambda frame: frame.rename_axis(columns="site").stack().rename("rain").to_csv(),
        lambda frame: frame.tz_localize("UTC").to_csv(na_rep="-9999"),
    ],
)
def test_the_output_equals_the_batch(watch, spell):
    result = watch(spell(record()), *RULE, "--final")
    assert result.code == 0, result.err
    assert_equals_batch(result.out, record())


def test_bounds_and_codes_are_read_as_in_a_file(watch, tmp_path):
    cells = record().astype(object)
    cells.iloc[5::7, 0], cells.iloc[3::11, 1], cells.iloc[20::9, 2] = "T", ">5", "Eqp"
    result = watch(cells.to_csv(), *RULE, "--final")
    with pytest.warns(UserWarning, match="Eqp"):
        assert_equals_batch(result.out, read_series(tmp_path / "input"))
    assert result.err.count("Eqp") == 1


def test_late_repeated_and_mistyped_rows_are_counted_and_change_nothing(watch):
    lines = record().to_csv().splitlines()
    extra = ["2020-01-05,9,9,9,9", "2220-01-05,9,9,9,9"]
    result = watch("\n".join([*lines[:50], lines[49], *extra, *lines[50:]]), *RULE, "--final")
    assert_equals_batch(result.out, record())
    assert "Read 93 rows" in result.err
    assert "Left out: " in result.err


def test_a_faulty_row_stops_the_run_and_loses_nothing(watch, tmp_path):
    lines = record().to_csv().splitlines()
    text = "\n".join([*lines[:50], "2020-13-45,1,1,1,1", *lines[50:]])
    options = [*RULE, "--final", "--checkpoint", tmp_path / "state", "-o", tmp_path / "out.jsonl"]
    stopped = watch(text, *options)
    assert stopped.code == 2
    assert "line 51" in stopped.err
    assert "--skip-invalid" in stopped.err
    resumed = watch(text, *options, "--skip-invalid")
    assert "Resuming at 2020-02-18" in resumed.err
    assert_equals_batch((tmp_path / "out.jsonl").read_text(), record())


def test_a_checkpoint_is_resumed_only_with_its_own_options(watch, tmp_path):
    watch(record().to_csv(), *RULE, "--checkpoint", tmp_path / "state")
    result = watch("", *RULE, "--window", "30", "--checkpoint", tmp_path / "state")
    assert result.code == 2
    assert "another --window" in result.err


def test_percentiles_come_from_a_baseline(watch, tmp_path):
    record().to_csv(tmp_path / "earlier.csv")
    assert "--baseline" in watch(record().to_csv(), "--when", "> p90").err
    result = watch(
        record().to_csv(), "--when", "> p90", "--baseline", tmp_path / "earlier.csv", "--final"
    )
    assert len(parsed(result.out)[0]) == len(detect(record(), "> p90").to_table())


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        ("", 0, "Read 0 rows"),
        ("a,b\n" + "".join(f"x{n},y\n" for n in range(30)), 2, "error"),
        ("a,b\n1.5,1\n", 2, "--time"),
        ("date,a\n01/02/2020,1\n", 2, "--date-format"),
    ],
)
def test_input_that_cannot_be_followed(watch, text, code, message):
    result = watch(text, "--when", ">= 1")
    assert (result.code, result.out) == (code, "")
    assert message in result.err


def test_killed_and_resumed_it_ends_in_the_same_state(tmp_path):
    lines = record(steps=900).to_csv().encode().splitlines(keepends=True)
    output = tmp_path / "out.jsonl"
    command = [sys.executable, "-m", "stes", "watch", *RULE, "--checkpoint", tmp_path / "state"]
    for stop, every in [(300, "0"), (600, "1000")]:
        arguments = [*command, "-o", output, "--every", every]
        with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            # More comments than can wait unread, so the rows have been taken when this returns.
            process.stdin.write(b"".join([*lines[:stop], (b"#" * 999 + b"\n") * 8000]))
            process.kill()
        assert b'"event"' in output.read_bytes()
    subprocess.run([*command, "-o", output, "--final"], input=b"".join(lines), check=True)
    assert_equals_batch(output.read_text(), record(steps=900))
