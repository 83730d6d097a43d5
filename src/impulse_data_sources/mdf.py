from impulse.ingestion.spark_mdf import ConversionResult, MDFToDeltaConverter, register_mdf_datasources

__all__ = ["ConversionResult", "MDFToDeltaConverter", "register_mdf_datasources"]
