"""FADE (arXiv 2403.00037): a graph classifier, less what the event alone would predict."""
