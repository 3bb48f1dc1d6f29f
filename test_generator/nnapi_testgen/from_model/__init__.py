"""Turns a model file into a spec with a case for each layer."""
