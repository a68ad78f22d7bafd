"""Run files: HDF5 that survives a kill. docs/run-files.md gives the layout."""
