// The same program as C++.

#include "annotated.c"  // NOLINT(bugprone-suspicious-include)
