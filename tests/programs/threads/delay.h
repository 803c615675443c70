#pragma once

#include <unistd.h>

#include "../scenario.h"

/// Defines a function that holds its thread up for a tenth of a second.
#define DELAY(name)               \
  OPAQUE static void name(void) { \
    usleep(100000);               \
    NO_TAIL_CALL();               \
  }
