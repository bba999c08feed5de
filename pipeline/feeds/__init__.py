"""Live networks, followed into `posts`."""
