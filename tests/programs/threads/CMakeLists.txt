# OpenMP and pthread programs for the tests to record.
