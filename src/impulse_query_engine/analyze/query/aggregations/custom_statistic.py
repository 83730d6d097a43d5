from impulse import CrossChannelStatistic, PerChannelStatistic

__all__ = ["CrossChannelStatistic", "PerChannelStatistic"]
