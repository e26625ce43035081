"""The sections of the accuracy benchmark, one a module."""
