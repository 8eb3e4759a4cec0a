"""`bandstand check`: lists what is in a file, what will run, and what looks like a mistake."""
