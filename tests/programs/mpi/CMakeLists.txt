# MPI programs for the tests to record.
