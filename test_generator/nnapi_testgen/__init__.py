"""Turns NNAPI test specs into C, Mocha and JSON tests.

The command line, `nnapi_testgen.language` and `nnapi_testgen.answers` are public; the rest is not.
"""
