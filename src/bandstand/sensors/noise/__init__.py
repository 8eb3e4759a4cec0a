"""The errors of real sensors, as functions of the seed, the sensor's name and the sample's index."""
