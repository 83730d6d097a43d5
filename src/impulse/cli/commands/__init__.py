"""One module per command.

Each has `add_parser(subparsers)`, which sets the default `run`: a function from the parsed arguments to the exit
status. Anything slow to import is imported inside that function, so that `impulse --help` stays quick.
"""
