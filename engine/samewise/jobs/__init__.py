"""One module per command: the Python API, put together from the stages."""
