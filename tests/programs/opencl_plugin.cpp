// Reaches OpenCL from a plugin: three launches as linked, and one through dlsym.

#include <dlfcn.h>

#include "support.hpp"

extern "C" void* plugin_main(void* /*unused*/) {
  const example::OpenCl cl{"kernel void nothing() {}"};
  cl_kernel nothing = cl.kernel("nothing");
  for (int i = 0; i < 3; ++i) example::launch(cl.queue, nothing, 1);
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  const auto enqueue = reinterpret_cast<decltype(&clEnqueueTask)>(dlsym(loader, "clEnqueueTask"));
  example::check(enqueue(cl.queue, nothing, 0, nullptr, nullptr));
  example::check(clFinish(cl.queue));
  return nullptr;
}
