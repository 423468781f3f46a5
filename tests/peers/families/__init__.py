"""One module for each family of operators. Each has a list `ROWS`, which `generate.py` finds by itself."""
