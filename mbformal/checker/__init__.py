"""Proof obligations from Python source, their verdicts, and certified counts."""
