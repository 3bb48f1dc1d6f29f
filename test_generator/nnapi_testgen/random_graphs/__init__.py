"""Random graphs that compare the tuned device with the reference one: `nnapi-testgen fuzz`."""
