"""One module for each rule: read its inputs, call the package, write its outputs."""
