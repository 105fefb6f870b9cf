"""Rule files for models to include."""
