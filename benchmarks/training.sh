# shellcheck shell=bash

# One rank of a training loop, as PyTorch's profiler writes it. Arguments: the rank, the number of steps,
# and optionally the number of ranks and the microseconds that this one needs to load a batch.
training_rank() {
  awk -v rank="$1" -v steps="$2" -v ranks="${3:-2}" -v loading="${4:-0}" '
    function event(category, name, thread, begin, duration, arguments) {
      printf "%s{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%d,\"dur\":%d,\"args\":{%s}}\n",
        events++ ? "," : "", category, name, thread == 7 ? 0 : 100, thread, begin, duration, arguments
    }
    function launch(operator, kernel, duration) {
      event("cpu_op", operator, 100, now, 20)
      event("cuda_runtime", "cudaLaunchKernel", 100, now + 10, 5, "\"correlation\":" ++id)
      free = free > now + 18 ? free + 1 : now + 18
      if (duration < 0) duration = begin + 1900 - free
      event("kernel", kernel, 7, free, duration, "\"device\":0,\"stream\":7,\"correlation\":" id)
      free += duration
      now += 22
    }
    BEGIN {
      srand(rank + 1)
      printf "{\"distributedInfo\":{\"rank\":%d,\"world_size\":%d},\"traceEvents\":[\n", rank, ranks
      for (step = 0; step < steps; step++) {
        now = begin = 2000 * step
        event("user_annotation", "ProfilerStep#" step, 100, begin, 2000)
        if (loading > 0) event("cpu_op", "load_batch", 100, now, loading)
        now += loading
        for (layer = 0; layer < 32; layer++) launch("aten::op" layer, "kernel" layer, 2 + int(rand() * 2 * layer))
        launch("c10d::allreduce_", "ncclKernel_AllReduce", -1)
        event("cuda_runtime", "cudaDeviceSynchronize", 100, now, free + 2 - now, "\"correlation\":" ++id)
      }
      print "]}"
    }'
}
