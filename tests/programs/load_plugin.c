// Runs the plugin_main of a library on a thread.

#include <dlfcn.h>
#include <pthread.h>

#include "scenario.h"

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  REQUIRE(plugin != NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, (void* (*)(void*))dlsym(plugin, "plugin_main"), NULL);
  pthread_join(thread, NULL);
}
