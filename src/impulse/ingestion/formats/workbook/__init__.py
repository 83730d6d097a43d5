"""Workbooks. Each sheet is written out as delimited text, and read by the rules for that."""
