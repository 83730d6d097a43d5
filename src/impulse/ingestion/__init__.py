"""From log files to silver tables."""

from impulse.ingestion.api import ingest, remove
from impulse.ingestion.summary import FileResult, IngestSummary

__all__ = ["FileResult", "IngestSummary", "ingest", "remove"]
