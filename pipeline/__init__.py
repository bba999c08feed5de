"""Readers, agents, the scorer, the local broker and the command line."""
