"""The topology of topics and consumer groups, and the clients that use them."""
