"""The rows of the speed benchmark, and the corpora that they run on."""
