"""What delimited text, Parquet and frames share: finding the time axis and the channels among columns."""
