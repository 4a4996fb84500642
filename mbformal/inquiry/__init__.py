"""Choosing the next question, and diagnosing failing configurations."""
