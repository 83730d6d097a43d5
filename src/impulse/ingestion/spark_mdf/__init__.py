"""MDF files as Spark DataFrames and Delta tables. PySpark is imported only once a session is given."""

from impulse.ingestion.spark_mdf.converter import ConversionResult, MDFToDeltaConverter, register_mdf_datasources

__all__ = ["ConversionResult", "MDFToDeltaConverter", "register_mdf_datasources"]
