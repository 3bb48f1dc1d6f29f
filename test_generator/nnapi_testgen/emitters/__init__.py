"""Each emitter writes the cases of one spec in one language."""
