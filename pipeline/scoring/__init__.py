"""From cascades to verdicts, in the stream and without it."""
