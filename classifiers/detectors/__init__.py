"""The detectors, one subject a module. `registry` lists them."""
