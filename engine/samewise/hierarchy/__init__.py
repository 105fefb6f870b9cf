"""Trees of records, entities and types: grown by asking an oracle, and completed by rules."""
