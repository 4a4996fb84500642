"""Named hypothesis classes."""
