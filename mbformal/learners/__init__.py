"""The learner protocol, and one file for each algorithm."""
