"""The public corpora, and how to fetch them."""
