"""The command line: it parses arguments, and prints tables and progress. Each command has a module."""
