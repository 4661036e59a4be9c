import random
import re
import warnings

import arff as liac
import numpy as np
import pandas as pd
import pytest

import stes

EVERYTHING = r"""% A comment
@RELATION 'every kind'
@attribute ups string
@attribute 'sky state' {'rain, heavy', clear, "it's\tfog"}
@attribute n REAL % another
@attribute day date "dd/MM/yyyy 'at' HH:mm"
@attribute time string
@attribute cpu string
@attribute basket string
@attribute note string
@attribute bag relational
  @attribute flow numeric
  @attribute stage numeric
@end bag
@data
{3:8^13:18},'rain, heavy',1.5,'03/04/2020 at 10:30',0:10:15,1:2:3,milk^bread,'?','1,2\n3,4'
'{}', clear, ?, ?, 0:1:2:4, '3:?:1:2', {}, '50\% a\\b', ?

5:5,"it's\tfog",-2e3,'13/04/2020 at 00:00',?,?,'{tea}',?,'5,?' % last
"""


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (tmp_path / "a.arff").write_bytes(text.encode())
        return stes.read_arff(tmp_path / "a.arff", **options)

    return from_text


def one_column(declaration, *rows):
    return "\n".join(["@relation r", f"@attribute a {declaration}", "@data", *rows])


def assert_round_trip(frame, path):
    stes.write_arff(frame, path)
    pd.testing.assert_frame_equal(stes.read_arff(path), frame, check_exact=True)
    loaded = liac.loads(path.read_text())
    assert len(loaded["data"]) == len(frame)
    return loaded


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_every_kind_of_attribute(read, save, tmp_path):
    frame = read(save(EVERYTHING))
    assert frame["ups"].tolist() == [((3, 8), (13, 18)), (), ((5, 5),)]
    assert frame["sky state"].tolist() == ["rain, heavy", "clear", "it's\tfog"]
    np.testing.assert_array_equal(frame["n"], [1.5, np.nan, -2000])
    assert frame["day"][0] == pd.Timestamp("2020-04-03 10:30")
    np.testing.assert_array_equal(frame["cpu"][1], [3, np.nan, 1, 2])
    assert frame["basket"].tolist() == [{"milk", "bread"}, set(), {"tea"}]
    assert frame["note"].fillna("missing").tolist() == ["?", "50% a\\b", "missing"]
    assert frame["stage"][0].tolist() == [2, 4]
    assert frame["stage"][1] is None
    assert assert_round_trip(frame, tmp_path / "b.arff")["data"][0][1] == "rain, heavy"


def test_instances_become_cases_on_their_own_time_lines(read):
    table = stes.arff_events(read(EVERYTHING).drop(columns=["flow", "stage"]), bins=2)
    events = table.dropna().values.tolist()
    assert [row for row in events if row[0] < 2] == [
        [0, "ups", 3, 8],
        [0, "ups", 13, 18],
        [0, "cpu_increase", 0, 15],
        [1, "cpu_increase", 2, 4],
    ]
    items = set(table[table.start.isna() & (table.case == 0)].type)
    assert {"sky state=rain, heavy", "n=1.5", "basket=milk", "basket=bread"} < items


def test_numbers_fall_into_equal_classes_and_empty_cases_count():
    table = stes.arff_events(pd.DataFrame({"n": [1, 2, 2, 4.5, 5, 6, None]}), bins=2)
    assert table.type.fillna("none").tolist() == ["n=1..2"] * 3 + ["n=4.5..6"] * 3 + ["none"]


def test_the_papers_cpu_example(tmp_path):
    cpu = np.interp(range(31), [0, 3, 8, 13, 18, 23, 28, 30], [40, 10, 90, 15, 80, 5, 70, 60])
    increases = stes.detect(cpu[None], stes.Shape("increase", variable="cpu")).to_table()
    stes.write_arff(stes.to_arff_frame(increases), tmp_path / "cpu.arff")
    assert "'{3:8^13:18^23:28}'" in (tmp_path / "cpu.arff").read_text()
    table = stes.arff_events(stes.read_arff(tmp_path / "cpu.arff"))
    assert table.values.tolist() == [[0, "cpu_increase", a, a + 5] for a in (3, 13, 23)]


def test_an_event_table_survives_as_arff(tmp_path):
    rows = [(0, "A", 1, 2), (0, "k=x"), (0, "s=p"), (0, "s=q"), (1, "A", 3, 3), (1, "k=y"), (2,)]
    table = pd.DataFrame(
        dict(zip(["case", "type", "start", "end"], row, strict=False)) for row in rows
    )
    stes.write_arff(stes.to_arff_frame(table), tmp_path / "a.arff")
    pd.testing.assert_frame_equal(stes.arff_events(stes.read_arff(tmp_path / "a.arff")), table)


def test_two_values_must_be_declared(read, tmp_path):
    text = one_column("string", "3:8", "1:2")
    with pytest.raises(stes.InputError, match=r'line 2.*kinds={"a": "events"}'):
        read(text)
    assert read(text, kinds={"a": "events"})["a"][0] == ((3, 8),)
    assert_round_trip(read(text, kinds={"a": "sequence"}), tmp_path / "b.arff")
    assert read(one_column("string", "8:3", "1:2"))["a"][0].tolist() == [8, 3]
    assert read(one_column("string", "08:30", "12:45"))["a"][0] == "08:30"


def test_relational_series_in_rows_or_columns(read):
    def bag(columns, rows):
        inner = "".join(f"@attribute t{n} numeric\n" for n in range(columns))
        values = np.arange(rows * columns).reshape(rows, columns)
        cell = "\\n".join(",".join(map(str, row)) for row in values)
        return one_column(f"relational\n{inner}@end a", f"'{cell}'")

    assert read(bag(10, 2))["a2"][0].tolist() == list(range(10, 20))
    with pytest.raises(stes.InputError, match="in each row, or in each column"):
        read(bag(2, 3))
    assert read(bag(2, 3), kinds={"a": "columns"})["t1"][0].tolist() == [1, 3, 5]


def test_sparse_rows_weights_and_spaces(read, tmp_path):
    header = (
        "@relation r\n@attribute a {0,1}\n@attribute b numeric\n@attribute c {no,'x, y'}\n@data\n"
    )
    with pytest.warns(stes.StesWarning, match="weights of 2 instances"):
        frame = read(header + "{0 1, 2 'x, y'}\n{}\n{1 ?}, {2}\n1,5,no,{3}\n0\t7\t'x, y'")
    assert frame["a"].tolist() == list("10010")
    np.testing.assert_array_equal(frame["b"], [0, 0, np.nan, 5, 7])
    assert stes.arff_events(frame).query("case == 1").type.tolist() == ["c=no"]
    assert_round_trip(frame, tmp_path / "b.arff")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_column("numeric", "1", "x"), "line 5, attribute a: 'x' is no number"),
        (one_column("numeric", "1,2"), "line 4: there are 2 values"),
        (one_column("{y,n}", "y", "", "maybe"), "line 6, attribute a: 'maybe' is not one of y, n"),
        (one_column("string", "'open"), "line 4: a quote is not closed"),
        (one_column("string", "{1:2^3:4}", "{8:3}"), "line 5.*no event"),
        (one_column("string", "1:2:3", "1:x:3"), "line 5.*no number"),
        (one_column("date yyyy-MM-dd", "2020-02-30"), "line 4.*not a date"),
        (one_column("numeric", "{1 5}"), "line 4: the index 1"),
        (one_column("colour"), "line 2: the type of a"),
        (one_column("numeric\n@attribute a real"), "line 3: the name a is taken"),
        ("a,b\n1,2", "line 1: expected @attribute"),
        ("", "ends before @data"),
    ],
)
def test_faults_name_their_line(read, text, message):
    with pytest.raises(stes.InputError, match=message):
        read(text)


def mutations(text, count):
    rng = random.Random(0)
    for _ in range(count):
        mutated = text
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(mutated))
            insert = rng.choice([*"'\"{}^:,;%?\\@ \n\t-e9\0é", "", "", "inf", "@end", "{0 1}"])
            mutated = mutated[:at] + insert + mutated[at + rng.choice([0, 1, 1, 12]) :]
        yield mutated


def test_mutated_files_are_read_or_refused_with_a_line(read):
    refusals = []
    for text in mutations(EVERYTHING, 1500):
        with warnings.catch_warnings(action="ignore", category=stes.StesWarning):
            try:
                read(text)
            except stes.InputError as error:
                refusals.append(str(error))
    assert 100 < len(refusals) < 1500
    assert all(re.search(r"line \d+", message) for message in refusals)


@pytest.mark.parametrize(
    ("name", "shape", "column", "first"),
    [
        ("BasicMotions_TRAIN", (40, 7), "activity", "Standing"),
        ("BasicMotions_TEST", (40, 7), "activity", "Standing"),
        ("Corel5k-test-sparse", (500, 873), "Cluster1", "0"),
        ("airline", (144, 2), "Date", pd.Timestamp("1949-01-01")),
        ("labor", (57, 17), "working-hours", 40),
        ("vote", (435, 17), "Class", "republican"),
    ],
)
def test_real_files_survive_a_round_trip(data, tmp_path, name, shape, column, first):
    frame = stes.read_arff(data / "arff" / f"{name}.arff")
    assert (frame.shape, frame[column][0]) == (shape, first)
    assert_round_trip(frame, tmp_path / "b.arff")
    assert stes.arff_events(frame).case.nunique() == len(frame)


PLAIN = "0 A 1 5\n\n0\tB\t5\t5\r\n10,07,2.5,3\n"
KARMALEGO = "\nstartToncepts\nnumberOfEntities,3\n0,1;\n1,5,A;5,5,B;\n4,2;\n\n10,3;\n2.5,3,07;\n"


@pytest.mark.parametrize(("text", "labels"), [(PLAIN, "x\nz\n"), (KARMALEGO, "x\ny\nz")])
def test_interval_layouts(tmp_path, text, labels):
    (tmp_path / "a.txt").write_text(text)
    (tmp_path / "classes.txt").write_text(labels)
    table = stes.read_intervals(tmp_path / "a.txt", classes=tmp_path / "classes.txt")
    assert table.dropna().values.tolist() == [[0, "A", 1, 5], [0, "B", 5, 5], [10, "07", 2.5, 3]]
    assert table.values[-1, :2].tolist() == [10, "class=z"]
    assert table.case.nunique() == len(labels.split())


@pytest.mark.parametrize("text", [PLAIN, KARMALEGO])
def test_mutated_intervals_are_read_or_refused_with_a_line(tmp_path, text):
    refusals = []
    for mutated in mutations(text, 300):
        (tmp_path / "a.txt").write_text(mutated)
        try:
            stes.read_intervals(tmp_path / "a.txt")
        except stes.InputError as error:
            refusals.append(str(error))
    assert 30 < len(refusals) < 300
    assert all(re.search(r"line \d+", message) for message in refusals)


@pytest.mark.parametrize(
    ("name", "cases", "first"),
    [("ASL_BU_1.txt", 873, [0, "80", 1, 2168]), ("smarthome.csv", 89, [2, "1", 813, 21304])],
)
def test_real_intervals(data, name, cases, first):
    table = stes.read_intervals(data / "intervals" / name)
    assert (table.case.nunique(), table.dropna().values[0].tolist()) == (cases, first)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("1.0 7.0 0.0 5.0", "7"),
        ("1,7,0,5E+00", "7"),
        ('"1","7","0","5"', "7"),
        ("1,heavy rain,0,5", "heavy rain"),
        ("1 , heavy, 0, 5", "heavy"),
        ("1,heavy rain ,0,5", "heavy rain"),
        ('1 "heavy rain" 0 5', "heavy rain"),
    ],
)
def test_intervals_as_other_programs_save_them(tmp_path, line, name):
    (tmp_path / "a.csv").write_text(line)
    table = stes.read_intervals(tmp_path / "a.csv")
    assert table[["case", "type", "start", "end"]].to_numpy().tolist() == [[1, name, 0, 5]]


def test_each_case_gets_its_own_events_once_and_in_order():
    table = pd.DataFrame(
        {"case": ["b", "a", "b", "b", None], "type": [*"xyxxx"], "start": [4, 2, 1, 4, 7]}
    )
    frame = stes.to_arff_frame(table)
    assert frame["x"].tolist() == [((1, 1), (4, 4)), (), ((7, 7),)]
    assert frame["y"].tolist() == [(), ((2, 2),), ()]


def test_a_fifth_column_of_intervals_is_no_part_of_the_type(tmp_path):
    (tmp_path / "a.txt").write_text("1 7 0 5 9")
    with pytest.raises(stes.InputError, match="line 1"):
        stes.read_intervals(tmp_path / "a.txt")
