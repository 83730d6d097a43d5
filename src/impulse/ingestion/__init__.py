"""From log files to silver tables."""
