"""Mistake bounds and dimensions."""
