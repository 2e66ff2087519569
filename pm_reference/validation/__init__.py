"""Validation of a caller's data, before it reaches the core.

A `validate_*` function returns a converted copy, and a `check_*` function only raises. Invalid
input raises a one-line ValueError that names the parameter, the constraint and the value.
"""
