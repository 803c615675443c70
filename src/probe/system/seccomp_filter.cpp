#include "probe/system/seccomp_filter.hpp"

#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "probe/sampling/sampler.hpp"
#include "probe/system/processor.hpp"

namespace hetscope::probe {
namespace {

#ifdef SYS_readlink
constexpr std::uint32_t reads_link = SYS_readlink;
#else
constexpr std::uint32_t reads_link = SYS_readlinkat;
#endif

/// With those that glibc makes for it.
constexpr auto calls_of_probe = std::to_array<std::uint32_t>({SYS_clone,
                                                              SYS_clone3,
                                                              SYS_set_robust_list,
                                                              SYS_rseq,
                                                              SYS_sched_getaffinity,
                                                              SYS_prctl,
                                                              SYS_futex,
                                                              SYS_exit,
                                                              SYS_close_range,
                                                              SYS_unshare,
                                                              SYS_openat,
                                                              SYS_close,
                                                              SYS_read,
                                                              SYS_pread64,
                                                              SYS_pwrite64,
                                                              SYS_ftruncate,
                                                              SYS_fcntl,
                                                              SYS_getdents64,
                                                              reads_link,
                                                              SYS_getcwd,
                                                              SYS_newfstatat,
                                                              SYS_faccessat,
                                                              SYS_faccessat2,
                                                              SYS_mmap,
                                                              SYS_munmap,
                                                              SYS_mprotect,
                                                              SYS_madvise,
                                                              SYS_process_vm_readv,
                                                              SYS_timer_create,
                                                              SYS_timer_settime,
                                                              SYS_timer_delete,
                                                              SYS_clock_gettime,
                                                              SYS_clock_getres,
                                                              SYS_sigaltstack,
                                                              SYS_rt_sigaction,
                                                              SYS_rt_sigprocmask,
                                                              SYS_rt_sigreturn,
                                                              SYS_tgkill,
                                                              SYS_getpid,
                                                              SYS_getppid,
                                                              SYS_gettid,
                                                              SYS_uname,
                                                              SYS_prlimit64,
                                                              SYS_getrusage,
                                                              SYS_socket,
                                                              SYS_write,
                                                              SYS_getsockname,
                                                              SYS_getpeername,
                                                              SYS_getsockopt,
                                                              SYS_capget});

/// What the filter's accumulator may hold at an instruction, as bits.
enum Content : std::uint8_t { call_number = 1, architecture = 2, anything = 4 };

std::size_t skipped_for(const sock_filter& jump, std::uint32_t value) {
  switch (BPF_OP(jump.code)) {
    case BPF_JEQ: return value == jump.k ? jump.jt : jump.jf;
    case BPF_JSET: return (value & jump.k) != 0 ? jump.jt : jump.jf;
    case BPF_JGT: return value > jump.k ? jump.jt : jump.jf;
    default: return value >= jump.k ? jump.jt : jump.jf;
  }
}

Content content_after(const sock_filter& step) {
  if (step.code != (BPF_LD | BPF_W | BPF_ABS)) return anything;
  if (step.k == offsetof(seccomp_data, nr)) return call_number;
  return step.k == offsetof(seccomp_data, arch) ? architecture : anything;
}

bool is_harmless(const sock_filter& result) {
  const std::uint32_t action = result.k & SECCOMP_RET_ACTION_FULL;
  return BPF_RVAL(result.code) == BPF_K &&
         (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_ERRNO || action == SECCOMP_RET_LOG);
}

/// Follows every path that the call may take, whatever its arguments. A filter only jumps forward.
bool endangers(const sock_fprog& filter, std::uint32_t call) {
  std::array<std::uint8_t, BPF_MAXINSNS> contents{anything};
  for (std::size_t at = 0; at < std::min<std::size_t>(filter.len, contents.size()); ++at) {
    const sock_filter& step = filter.filter[at];
    const auto go_on = [&](std::size_t skipped, unsigned content) {
      if (at + 1 + skipped < contents.size())
        contents[at + 1 + skipped] |= static_cast<std::uint8_t>(content);
    };
    if (contents[at] == 0) continue;
    if (BPF_CLASS(step.code) == BPF_RET) {
      if (!is_harmless(step)) return true;
    } else if (BPF_CLASS(step.code) != BPF_JMP) {
      go_on(0, content_after(step));
    } else if (BPF_OP(step.code) == BPF_JA) {
      go_on(step.k, contents[at]);
    } else if (BPF_SRC(step.code) != BPF_K || (contents[at] & anything) != 0) {
      go_on(step.jt, contents[at]);
      go_on(step.jf, contents[at]);
    } else {
      go_on(skipped_for(step, call), contents[at] & call_number);
      go_on(skipped_for(step, processor::audit_architecture), contents[at] & architecture);
    }
  }
  return false;
}

}  // namespace

bool endangers_probe(const sock_fprog& filter) {
  const bool opens_events = sampler::needs_perf_events() || sampler::counts_event();
  return (opens_events && endangers(filter, SYS_perf_event_open)) ||
         std::ranges::any_of(calls_of_probe, [&](std::uint32_t call) { return endangers(filter, call); });
}

}  // namespace hetscope::probe
