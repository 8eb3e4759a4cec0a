"""What the commands ``check``, ``convert``, ``plot``, ``render``, ``map`` and ``demo`` do."""
