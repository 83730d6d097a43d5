"""The Spark engine. Its names load on first use, so that a missing PySpark gets a plain message."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from impulse.engines.spark.engine import SparkEngine as SparkEngine
    from impulse.engines.spark.session import local_spark as local_spark
else:
    __getattr__, __dir__, __all__ = lazy_loader.attach(
        __name__, submod_attrs={"engine": ["SparkEngine"], "session": ["local_spark"]}
    )
