"""Turns NNAPI test specs into C, Mocha and JSON tests.

The command line and the spec language (`nnapi_testgen.language`) are public; the rest is not.
"""
