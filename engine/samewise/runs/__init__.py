"""The run folder: entities with lasting ids, and what it takes to explain them later."""
