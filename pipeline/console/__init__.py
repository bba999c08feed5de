"""The analyst's console: a view of the stream, a JSON API over it, and a page over that."""
