"""NetCDF files and Zarr stores into series and grids."""
