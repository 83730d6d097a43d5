"""Raw CAN frames, decoded by CAN databases."""
