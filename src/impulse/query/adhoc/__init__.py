"""The results of a query outside a report."""
