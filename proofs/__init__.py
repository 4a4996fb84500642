"""The theorems, one file for each learner."""
