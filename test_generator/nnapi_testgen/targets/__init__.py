"""What a library can run, and how a case is made to fit it or else skipped."""
