"""Spaces of hypotheses, their conflicts and their explanations."""
