"""Pictures and films of a simulation, for people to look at."""
