"""Errors, text, checks of arguments, atomic files, threads, extras and compiling. It knows nothing of robots."""
