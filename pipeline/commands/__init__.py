"""What each command does. `pipeline.cli` imports one only when it is called."""
