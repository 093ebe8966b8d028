"""Each figure is a function of table rows that returns a Matplotlib figure."""
