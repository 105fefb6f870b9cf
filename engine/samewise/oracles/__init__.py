"""Answers, and who gives them."""
