"""Saved files: the envelope, terms as data, and the registry of kinds."""
