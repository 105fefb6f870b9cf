"""Choosing the questions that should improve a flat model's entities most."""
