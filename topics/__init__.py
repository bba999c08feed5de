"""What a producer or consumer needs: message types, their codecs, and topic names."""
