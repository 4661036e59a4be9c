"""Read NetCDF files and Zarr stores as station series or gridded fields."""
