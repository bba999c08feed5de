"""Rumorline beside its peers, and under load. docs/speed.md gives the method."""
