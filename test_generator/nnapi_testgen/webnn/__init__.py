"""Restates a case's graph as calls of WebNN's MLGraphBuilder."""
