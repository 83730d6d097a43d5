from impulse import MetricExpression, MetricOp, MetricSelector

__all__ = ["MetricExpression", "MetricOp", "MetricSelector"]
