"""The learners for a table, which need no class: weighted votes over decision trees."""
