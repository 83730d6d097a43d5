"""CAN traces, read by python-can and decoded like the frames of an MDF file."""
