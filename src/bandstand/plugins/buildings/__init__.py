"""Plugins for what a site holds: elevators, lamps, zones that notice a visitor, and things left on the floor."""
