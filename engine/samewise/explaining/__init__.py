"""Why two records are together or apart."""
