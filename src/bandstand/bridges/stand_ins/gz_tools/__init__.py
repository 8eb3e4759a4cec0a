"""``gz topic``, ``gz service`` and ``gz model``, with the topics and services that gz-sim gives a world."""
