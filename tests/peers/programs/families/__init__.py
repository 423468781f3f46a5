"""One module for each family of programs. Each has a list `PROGRAMS`, which `generate.py` finds by itself."""
