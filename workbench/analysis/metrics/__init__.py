"""The benchmarks' own measures, for a run and by slice."""
