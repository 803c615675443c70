#pragma once

#include "probe/cuda/cupti.hpp"
#include "probe/log/catalogue.hpp"

// Gives contexts and streams the numbers that CUPTI's activity records use, and describes each once.

namespace hetscope::probe::cuda {

/// Its format::stream_id, or zero.
Field context_id(CUcontext context);
/// `context` is the thread's current one. With `is_per_thread`, null means the thread's own default stream.
Field stream_id(CUcontext context, CUstream stream, bool is_per_thread);
void note_new_stream(CUcontext context, CUstream stream, bool ignores_legacy);
/// Of the driver's own streams too. A handle may be used again once its stream is destroyed.
void remember_stream(CUcontext context, CUstream stream);
void forget_stream(CUstream stream);
/// A callback may not ask the driver for a green context's id, so that is known only from its streams.
void note_green_stream(void* green_context, CUstream stream);
Field green_context_id(void* green_context);
/// Its id in the recording.
EntryId use_device(std::uint32_t ordinal);
/// The id that calls give the stream of a task.
Field stream_of_task(std::uint32_t context, std::uint32_t stream, std::uint32_t device);

/// It asks the driver, which no callback may.
void describe_new_devices();

}  // namespace hetscope::probe::cuda
