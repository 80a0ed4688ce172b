"""Merges a workbook's edits back into the economy file and its tables.

It is a three-way merge, of the values as written into the workbook, as edited there, and as the
sources now have them. `plan.py` is the way in.
"""
