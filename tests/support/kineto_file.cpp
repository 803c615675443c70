#include "support/kineto_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/scratch.hpp"

namespace hetscope::test {
namespace {

constexpr int host = 0;

}  // namespace

void KinetoFile::add(const std::string& category, const std::string& name, Times time, int stream,
                     const std::string& arguments) {
  events.push_back(
      fmt::format(R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}{}}}}})",
                  category, name, stream == host ? 77 : 0, stream == host ? 77 : stream, offset_ + time.begin,
                  time.end - time.begin,
                  stream == host ? "" : fmt::format(R"("device":0,"stream":{},)", stream), arguments));
}

void KinetoFile::op(const std::string& name, Times time) {
  add("cpu_op", name, time, host, "");
}

int KinetoFile::call(const std::string& name, Times time) {
  add("cuda_runtime", name, time, host, fmt::format(R"("correlation":{})", ++correlation_));
  return correlation_;
}

void KinetoFile::kernel(const std::string& name, Times launch, Times time, int stream) {
  add("kernel", name, time, stream, fmt::format(R"("correlation":{})", call("cudaLaunchKernel", launch)));
}

void KinetoFile::copy(const std::string& call_name, const std::string& name, Times launch, Times time,
                      int bytes, int stream) {
  add("gpu_memcpy", name, time, stream,
      fmt::format(R"("correlation":{},"bytes":{})", call(call_name, launch), bytes));
}

void KinetoFile::wait_for_stream(Times time, int stream) {
  add("cuda_sync", "Stream Sync", time, stream,
      fmt::format(R"("correlation":{})", call("cudaStreamSynchronize", time)));
}

void KinetoFile::query_stream(Times time, int stream) {
  add("cuda_sync", "Stream Sync", time, stream,
      fmt::format(R"("correlation":{})", call("cudaStreamQuery", time)));
}

void KinetoFile::order_streams(std::int64_t time, int stream, int other) {
  const int record = call("cudaEventRecord", {time, time + 1});
  add("cuda_sync", "Stream Wait Event", {time + 1, time + 2}, stream,
      fmt::format(R"("correlation":{},"wait_on_stream":{},"wait_on_cuda_event_record_corr_id":{})",
                  call("cudaStreamWaitEvent", {time + 1, time + 2}), other, record));
}

std::string KinetoFile::json(const std::string& more_keys) const {
  return fmt::format(R"({{{}"traceEvents":[{}]}})", more_keys, fmt::join(events, ",\n"));
}

Facts KinetoFile::report() const {
  return Facts::of(Scratch{}.write("trace.json", json()));
}

}  // namespace hetscope::test
