"""The JSON API: its shapes, its routes, and the description that is made from both."""
