// C++ code for a C program to load: pthread_exit must unwind through it.

#include <pthread.h>

#include <cstdio>
#include <memory>

#include "scenario.h"

extern "C" void* plugin_main(void* /*unused*/) {
  const std::unique_ptr<const char, int (*)(const char*)> farewell{"unwound", std::puts};
  burn(0.2);
  pthread_exit(nullptr);
}
