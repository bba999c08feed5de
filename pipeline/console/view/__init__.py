"""What the console knows, in a scratch file that is rebuilt at every start."""
