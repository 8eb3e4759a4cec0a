"""Plugins that decide where a model or an actor goes."""
