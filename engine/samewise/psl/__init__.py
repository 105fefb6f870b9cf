"""PSL's configs, data files and outputs, and the way from any program to real PSL."""
