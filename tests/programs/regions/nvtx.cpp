#include <nvtx3/nvToolsExt.h>

#include <nvtx3/nvtx3.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;

struct Library {
  static constexpr const char* name = "library";
};
struct Registered {
  static constexpr const char* message = "registered";
};

}  // namespace

int main() {
  nvtxRangePushA("outer");
  {
    const nvtx3::scoped_range wide{L"größe ∑"};
    const nvtx3::scoped_range_in<Library> own{nvtx3::registered_string_in<Library>::get<Registered>()};
    std::this_thread::sleep_for(20ms);
  }
  const int level = nvtxRangePop();
  const nvtxRangeId_t id = nvtxRangeStartA("handed over");
  std::thread{[id] {
    std::this_thread::sleep_for(20ms);
    nvtxRangeEnd(id);
  }}.join();
  return level;
}
