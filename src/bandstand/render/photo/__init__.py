"""Photographs: a path tracer, with its denoiser and its exposure."""
