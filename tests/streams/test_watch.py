import json
import os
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
        (tmp_path / "input").write_bytes(text if isinstance(text, bytes) else text.encode())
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


def kinds(text, kind):
    return [line for line in map(json.loads, text.splitlines()) if line["kind"] == kind]


def test_a_half_written_last_line_waits_for_its_end(watch, tmp_path):
    text = "date,a,b\n2020-01-01,0,0\n2020-01-02,0,0\n2020-01-03,0,30\n2020-01-04,30,30\n"
    options = ["--when", ">= 25", "--checkpoint", tmp_path / "state"]
    first = watch(text[:-2], *options)
    assert "line 5" in first.err
    assert not kinds(first.out, "event")
    events = kinds(watch(text, *options, "--final").out, "event")
    assert [(event["case"], event["total"]) for event in events] == [("a", 30), ("b", 60)]


@pytest.mark.parametrize("header", ["site", "#site"])
def test_an_id_may_begin_with_a_number_sign(watch, header):
    frame = record(20).set_axis(["#1", "#2", "c", "# 4"], axis=1)
    lines = frame.rename_axis(columns=header).stack().swaplevel().rename("mm").to_csv().split("\n")
    lines[30:30] = ["# checked", "# moved, by 3 m,2020"]
    result = watch("\n".join(lines), *RULE, "--final")
    assert_equals_batch(result.out, frame)


@pytest.mark.parametrize(("row", "year"), [(0, 2202), (1, 2202), (11, 2021), (30, 2021)])
def test_a_mistyped_year_costs_only_its_row(watch, row, year):
    lines = record(40).to_csv().splitlines()
    lines[row + 1] = lines[row + 1].replace("2020", str(year), 1)
    result = watch("\n".join(lines), *RULE, "--final")
    assert "1 far ahead" in result.err
    assert_equals_batch(result.out, record(40).drop(record().index[row]))


def test_a_mistyped_date_stays_out_when_it_is_sent_again_on_that_day(watch, tmp_path):
    lines = record(50).to_csv().splitlines(keepends=True)
    lines.insert(6, "2020-02-05,9,9,9,9\n")
    options = [*RULE, "--checkpoint", tmp_path / "state", "-o", tmp_path / "out"]
    watch("".join(lines[:36]), *options)
    watch("".join(lines), *options, "--final")
    assert_equals_batch((tmp_path / "out").read_text(), record(50))


def test_a_wrong_year_that_was_believed_is_an_error(watch):
    lines = record(30).to_csv().splitlines()
    lines[10:16] = [line.replace("2020", "2021", 1) for line in lines[10:16]]
    result = watch("\n".join(lines), *RULE, "--final")
    assert result.code == 2
    assert "The last 15 times were left out" in result.err


def test_a_second_process_on_a_checkpoint_is_refused(watch, tmp_path):
    options = [*RULE, "--checkpoint", tmp_path / "state"]
    command = [sys.executable, "-m", "stes", "watch", *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdin.write(record(5).to_csv().encode())
        first.stdin.flush()
        first.stdout.readline()
        second = watch(record(5).to_csv(), *options)
        first.kill()
    assert (second.code, second.out) == (2, "")
    assert "Another stes watch" in second.err
    assert watch(record(5).to_csv(), *options).code == 0


@pytest.mark.parametrize("seed", range(int(os.environ.get("STES_STREAM_CUTS", 8))))
def test_cut_at_any_byte_and_resumed_it_equals_the_batch(watch, seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(rows, "_READ_BYTES", int(rng.integers(500, 3000)))
    frame = (record(30) * 11.5).set_axis(["007", "#1", "Zürich", "b,c"], axis=1)
    frame.iloc[12:18, 1] = np.nan
    frame = frame.set_axis(frame.index.where(frame.index.day < 22, frame.index.shift(40)))
    table = (
        frame.rename_axis(columns="site").stack().swaplevel().rename("mm") if seed % 2 else frame
    )
    text = table.to_csv(lineterminator=rng.choice(["\n", "\r\n", "\r"])).encode()
    rule = [*RULE, "--bins", "1,20"] if seed % 4 > 1 else RULE
    options = [*rule, "--checkpoint", tmp_path / "state", "-o", tmp_path / "out"]
    for cut in sorted(rng.integers(len(text), size=2)):
        assert watch(text[:cut], *options).code == 0
    watch(text, *options, "--final")
    resumed, unbroken = (tmp_path / "out").read_text(), watch(text, *rule, "--final").out
    if rule is RULE:
        assert_equals_batch(resumed, frame)
    for kind in ("event", "onset", "escalation", "silent"):
        assert sorted(map(str, kinds(resumed, kind))) == sorted(map(str, kinds(unbroken, kind)))


def test_alerts_are_lines_before_their_event(watch):
    values = ["0,0", "0,0", "2,", "6,", "7,", "0,", "0,"]
    text = "date,a,b\n" + "".join(f"2020-01-0{day},{row}\n" for day, row in enumerate(values, 1))
    options = ["--when", "wet: >= 1", "--bins", "1,5", "--similarity", "none"]
    *alerts, event = map(json.loads, watch(text, *options).out.splitlines())
    day = "2020-01-0{}T00:00:00".format
    flood = {"type": "wet", "case": "a", "id": event["id"], "start": day(3)}
    assert alerts == [
        {"kind": "onset", "time": day(3), **flood, "value": 2, "level": 1},
        {"kind": "escalation", "time": day(4), **flood, "value": 6, "level": 2},
        {"kind": "silent", "time": day(5), "type": "wet", "case": "b", "since": day(2)},
    ]
    assert [json.loads(watch(text, *options, "--alerts", "none").out)] == [event]


def test_similarity_lines_may_name_only_each_sites_nearest(watch):
    frame = record(20).assign(dry=0.0)
    result = watch(frame.to_csv(), "--when", ">= 1", "--similarity", "nearest")
    assert not kinds(result.out, "similarity")
    last = kinds(result.out, "nearest")[-1]
    others = similarity(detect(frame, ">= 1")).loc[last["sites"], last["sites"]]
    others = others.mask(np.eye(5, dtype=bool)).drop("dry")
    assert last["nearest"] == [*others.idxmax(axis=1), None]
    assert last["similarity"] == [*others.max(axis=1), None]
