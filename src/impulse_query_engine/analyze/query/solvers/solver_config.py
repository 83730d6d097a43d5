from impulse import ChannelMappingConfig, JoinKey, RawEncoder, SolverConfig, TableConfig

__all__ = ["ChannelMappingConfig", "JoinKey", "RawEncoder", "SolverConfig", "TableConfig"]
