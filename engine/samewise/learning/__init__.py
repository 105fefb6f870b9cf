"""Rule weights from data: with labels in `supervised`, and without them in `estimation`."""
