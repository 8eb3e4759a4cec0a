"""A folder for the ``PYTHONPATH`` of nodes, whose Python then imports ``sitecustomize`` from it as it starts."""
