"""Publishes `Parameter` and `Parameters` in this package, since a lazy stub can name only modules beneath itself."""

from bandstand.loading.parameters import Parameter, Parameters

__all__ = ["Parameter", "Parameters"]
