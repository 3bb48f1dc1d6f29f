"""`nnapi-testgen run`: from specs and a library to a page of results."""
