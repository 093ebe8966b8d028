"""A function for each rule: read its inputs, call the package, write its outputs."""
