"""One module a command. Each has `configure(parser)` and `run(arguments)`, and its docstring is its help.

A module imports the heavy parts of facetrail inside `run`, so that `--help` is quick.
"""
