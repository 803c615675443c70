#pragma once

#include <CL/cl_icd.h>

// Each hook is both an entry of our loader layer and an exported wrapper of the same name. The layer also
// sees programs that find OpenCL with dlsym; the wrappers also work with a loader that knows no layers.
// Either way a hook goes on to what lies below the layer, so no call is seen twice.

namespace hetscope::probe::opencl {

/// What the hooks pass their calls on to.
const cl_icd_dispatch& next();

// These may be a program's first call, during which the loader starts the layer. So they are no wrappers.
cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count);
cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    void (*notify)(const char*, const void*, size_t, void*), void* data,
                                    cl_int* status);

}  // namespace hetscope::probe::opencl
