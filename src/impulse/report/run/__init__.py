"""One run of a report: resolve it against silver, decide what is out of date, compute that, and commit it."""
