"""A function for each rule of the Snakefile: read its inputs, call the package, write its outputs."""
