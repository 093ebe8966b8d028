"""What is on disk: where things are, the tables and their columns, hashes and the manifest."""
