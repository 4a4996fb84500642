"""Reading a user's file as text, and replacing one in a single step."""
