"""`serve`: one process for each role, and the endpoints that watch them."""
