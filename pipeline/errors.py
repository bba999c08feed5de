class UserError(Exception):
    """A failure that the user can put right. The text says what happened and what to do."""
