"""What is in a file, what will run, and what looks like a mistake."""
