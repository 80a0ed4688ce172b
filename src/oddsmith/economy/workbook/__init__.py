"""Writes an economy as an .xlsx workbook of live formulas. `book.py` is the way in.

Each formula is stored with the value that Python computed, for programs that do not recalculate.
"""
