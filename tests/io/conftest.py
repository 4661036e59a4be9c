"""Files made on the spot."""

import textwrap

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, without its indent, to a file: `save("a,b", "table.csv")` gives the path."""

    def write(text, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(text, str)
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode() if is_text else text)
        return path

    return write
