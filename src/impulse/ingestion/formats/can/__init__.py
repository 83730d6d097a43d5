"""Raw CAN frames, decoded by DBC files."""
