class ModelError(Exception):
    """A model or encoder cannot be trained, loaded or used. The text tells the user why."""
