"""MJCF, the format of MuJoCo, to and from the description."""
