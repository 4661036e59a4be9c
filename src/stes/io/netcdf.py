"""Opening NetCDF files and Zarr stores."""

import warnings
from pathlib import Path

import xarray as xr

from stes.io.paths import is_zarr, reading
from stes.model.errors import InputError
from stes.model.times import as_number

SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf", ".zarr")

_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def is_netcdf(path: Path) -> bool:
    """Whether a path is a NetCDF file or a Zarr store."""
    if path.suffix.lower() in SUFFIXES or is_zarr(path):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def open_netcdf(path: Path) -> xr.Dataset:
    """A file's variables, decoded but not yet read."""
    try:
        with reading(path, ValueError, OverflowError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of encodings that xarray handles all the same
            engine = "zarr" if path.is_dir() else "netcdf4"
            raw = xr.open_dataset(path, engine=engine, decode_cf=False, cache=False)
            for variable in raw.variables.values():
                _mend_missing_value(variable)
            return xr.decode_cf(raw, decode_timedelta=False, decode_coords="all")
    except ImportError:
        raise InputError(f'{path} is a Zarr store: install the extra "stes[zarr]".') from None


def _mend_missing_value(variable: xr.Variable) -> None:
    """Some writers give it as text, which matches no number."""
    if isinstance(given := variable.attrs.get("missing_value"), str):
        del variable.attrs["missing_value"]
        if (number := as_number(given)) is not None and variable.dtype.kind in "iuf":
            variable.attrs["missing_value"] = number
