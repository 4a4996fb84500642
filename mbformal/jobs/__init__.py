"""The jobs behind `mbformal learn` and `mbformal predict`, free of the command line."""
