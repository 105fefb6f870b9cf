"""From solved values to entities that obey the hard rules."""

from samewise.clustering.entities import entities, sure_matches

__all__ = ["entities", "sure_matches"]
