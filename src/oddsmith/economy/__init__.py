"""Derives prices and other columns from item tables, by the rules of an economy file.

`spec.py` parses the file, `sources.py` reads its tables, `pricing.py` evaluates the rules and
`checks.py` warns of mistakes. `workbook` writes the result as live formulas, and `pull` merges
edits back.
"""
