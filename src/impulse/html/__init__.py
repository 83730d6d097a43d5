"""What people look at: the page, the display of a report in a notebook, and plots of series."""

from impulse.html.page import write_gold_html, write_report
from impulse.html.summary import report_summary

__all__ = ["report_summary", "write_gold_html", "write_report"]
