"""Reads and edits designers' tables, in CSV files and spreadsheets, as people really write them.

`grid.py` reads the raw cells, `table.py` finds the header and the items, and `cells.py` and
`columns.py` parse numbers.
"""
