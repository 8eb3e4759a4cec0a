"""Descriptions made in Python: the code behind `bandstand.build`."""
