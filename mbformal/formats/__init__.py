"""Tables, constraint files and saved runs."""
