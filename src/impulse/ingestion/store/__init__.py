"""Which files are new, and writing them into silver.

## Interruptions

A container is there whole or not at all, also after a kill or a full disk. While containers are being replaced or
retagged, which takes a moment, reports raise `BusyError` rather than leave one out. If a kill came in that moment, they
do so until the next `ingest`, `tag` or `remove` finishes the change, for which it needs no log file. Writers of one
schema take turns.

The sample files of removed and replaced containers stay on disk for the table's retention time
(`delta.deletedFileRetentionDuration`, a week by default). The first change after that deletes them.
"""
