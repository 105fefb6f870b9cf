"""How good clusters are, and how hard the entities were to find, entity by entity."""
