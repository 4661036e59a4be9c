"""Files that would exhaust the memory, and headers far down a file."""

import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pytest

import stes
from stes import InputError, LimitError, read_series

ROWS = b"2020-01-01,1\n" * 100_000


@pytest.mark.parametrize("packing", ["zst", "gz", "xz", "zip"])
def test_a_small_file_that_expands_past_the_budget(tmp_path, packing):
    path = tmp_path / f"a.csv.{packing}"
    if packing == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("a.csv", ROWS * 30)
    elif packing == "xz":
        path.write_bytes(lzma.compress(ROWS, preset=0) * 2000)
    else:
        path.write_bytes(pa.compress(ROWS, {"zst": "zstd", "gz": "gzip"}[packing], True) * 2000)
    with stes.set_memory_budget("100MB"), pytest.raises(LimitError, match="would need 67 MB"):
        read_series(path)


def test_a_stray_cell_in_a_far_corner(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("clean")):
        sheet.append(["date", "A"])
        sheet.append(["2020-01-01", 1])
    book.active["AZ1048576"] = "x"
    book["clean"]["AZ1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(LimitError, match=r"5 filled cells, .* AZ1048576.*`sheet=`"):
        read_series(tmp_path / "a.xlsx")
    assert read_series(tmp_path / "a.xlsx", sheet="clean")["value"].item() == 1


@pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")
@pytest.mark.parametrize(
    ("remark", "advice"),
    [
        ("A remark", "`header=251`"),
        ("remark", "`header=251`"),
        ("Key,1", "`header=251`"),
        ("A remark,,", "`header=`"),
    ],
)
@pytest.mark.parametrize("separator", ",;")
def test_a_header_below_the_rows_that_are_searched(save, remark, advice, separator):
    text = f"{remark}\n" * 250 + "date,A,B\n2020-01-01,1,2\n2020-01-02,3,4"
    path = save(text.replace(",", separator))
    with pytest.raises(InputError, match=advice):
        read_series(path)
    assert read_series(path, header=251)["value"].values.tolist() == [[1, 3], [2, 4]]
