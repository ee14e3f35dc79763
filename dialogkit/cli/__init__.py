"""The command line: a file per command, options in and Rich out."""
