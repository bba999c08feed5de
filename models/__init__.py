"""Cascades, encoders, FADE, opinions and their fusion. Nothing here knows about Kafka."""
