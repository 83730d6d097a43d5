"""MATLAB and HDF5 files: named arrays, of which some are times."""
