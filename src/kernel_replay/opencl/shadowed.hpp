#pragma once

#include "kernel_replay/opencl/launch.hpp"
#include "kernel_replay/opencl/region.hpp"
#include "kernel_replay/passes.hpp"

namespace hetscope::kernel_replay::opencl {

/// A launch with a copy of what it can write. It needs a Standstill.
class Shadowed : public Replayable {
 public:
  Shadowed(const Launch& launch, const Kernel& kernel) : launch_(launch), kernel_(kernel) {}
  Shadowed(const Shadowed&) = delete;
  Shadowed& operator=(const Shadowed&) = delete;
  ~Shadowed() override;

  std::string obstacle() override;
  void save() override;
  void restore() override;
  std::optional<Duration> run() override;

 private:
  struct Shadow {
    Region region;
    OwnedBuffer buffer;                 ///< for a buffer or an image
    std::vector<std::uint8_t> content;  ///< for shared memory
  };

  [[nodiscard]] std::vector<Region> writable_regions() const;

  const Launch& launch_;
  const Kernel& kernel_;
  std::vector<void*> undeclared_;
  std::vector<Shadow> shadows_;
};

/// Whether the host may use the kernel's memory while it runs, and so may be waited for by it.
bool talks_to_host(const Kernel& kernel);

/// Frees the copies that are kept for the next launch.
void drop_spare_shadows();

}  // namespace hetscope::kernel_replay::opencl
