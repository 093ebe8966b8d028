"""The config: its typed settings, how it is read, and the schema made from it."""
