#include "kernel_replay/forked_launch.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>
#include <fstream>
#include <span>

#include "base/error.hpp"

namespace hetscope::kernel_replay {
namespace {

enum class Order : char { run, reset };

/// A fork does not copy these.
std::vector<std::span<char>> shared_mappings() {
  std::vector<std::span<char>> mappings;
  std::ifstream maps{"/proc/self/maps"};
  if (!maps) throw std::runtime_error("without /proc, no copy of the process can be kept apart from it");
  for (std::string line; std::getline(maps, line);) {
    if (const std::size_t mode = line.find(' ') + 1; line[mode + 1] != 'w' || line[mode + 3] != 's') continue;
    const std::uintptr_t begin = std::stoul(line, nullptr, 16);
    mappings.emplace_back(std::bit_cast<char*>(begin),
                          std::stoul(line.substr(line.find('-') + 1), nullptr, 16) - begin);
  }
  return mappings;
}

/// Before Linux 5.12, a fork can part such pages from the network card that writes to them.
bool has_pinned_memory() {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word;) {
    if (word == "VmPin:") return status >> word && word != "0";
  }
  return false;
}

void isolate(int socket, std::span<const std::span<char>> shared) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const std::span<char> mapping : shared) {
    if (mprotect(mapping.data(), mapping.size(), PROT_READ) != 0) _exit(1);
  }
  for (int file = 0; file < socket; ++file) close(file);
  closefrom(socket + 1);
  constexpr rlimit no_core{1, 1};  // unlike zero, it also holds where cores go to a program
  setrlimit(RLIMIT_CORE, &no_core);
}

/// Any call that could reach beyond the copy ends it. It may write, since it has no file to write to.
void forbid_system_calls() {
  std::vector<sock_filter> rules{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const std::uint32_t call : {SYS_futex,
                                   SYS_sendto,
                                   SYS_recvfrom,
                                   SYS_write,
                                   SYS_writev,
                                   SYS_newfstatat,
                                   SYS_fstat,
                                   SYS_mmap,
                                   SYS_munmap,
                                   SYS_mremap,
                                   SYS_mprotect,
                                   SYS_madvise,
                                   SYS_brk,
                                   SYS_clock_gettime,
                                   SYS_clock_nanosleep,
                                   SYS_sched_yield,
                                   SYS_sched_getaffinity,
                                   SYS_getpid,
                                   SYS_gettid,
                                   SYS_getrandom,
                                   SYS_restart_syscall,
                                   SYS_exit_group}) {
    rules.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) != 0)
    _exit(1);
}

[[noreturn]] void serve(int socket, const HetscopeLaunch& launch, const std::function<void()>& reset) try {
  const int* ids = nullptr;
  const std::size_t count = launch.list_workers(&ids);  // which starts them
  send(socket, "", 1, 0);
  reset();  // so that no pass counts the copying of pages
  forbid_system_calls();
  send(socket, &count, sizeof count, 0);
  send(socket, ids, count * sizeof *ids, 0);
  for (Order order{}; recv(socket, &order, sizeof order, 0) > 0;) {
    const auto begin = std::chrono::steady_clock::now();
    order == Order::run ? launch.run(launch.job) : reset();
    const Duration time = std::chrono::steady_clock::now() - begin;
    send(socket, &time, sizeof time, 0);
  }
  _exit(0);
} catch (...) {
  _exit(1);
}

}  // namespace

ForkedLaunch::ForkedLaunch(const HetscopeLaunch& launch, const std::function<void()>& reset,
                           Duration patience)
    : patience_(patience) {
  if (has_pinned_memory())
    throw std::runtime_error("the process has pinned memory, which a copy of it could spoil");
  // Another thread may hold a lock of malloc at the moment of the copy, which then never starts.
  for (Duration limit = std::chrono::milliseconds{100};; limit *= 2) {
    start(launch, reset);
    pollfd started{socket_, POLLIN, 0};
    if (limit > patience || poll(&started, 1, static_cast<int>(limit / std::chrono::milliseconds{1})) > 0)
      break;
    end();
  }
  std::size_t count = 0;
  if (char sign = 0; receive(&sign, 1) && receive(&count, sizeof count)) {
    workers_.resize(count);
    receive(workers_.data(), count * sizeof(pid_t));
  }
}

void ForkedLaunch::start(const HetscopeLaunch& launch, const std::function<void()>& reset) {
  const std::vector<std::span<char>> shared = shared_mappings();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error("no copy of the process could be made: " + describe_errno(errno));
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  // Unlike fork, this runs none of the program's handlers, sends no SIGCHLD, and is hidden from its waits.
  process_ = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (process_ == 0) {
    isolate(ends[1], shared);
    serve(ends[1], launch, reset);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  close(ends[1]);
  socket_ = ends[0];
}

ForkedLaunch::~ForkedLaunch() {
  end();
}

void ForkedLaunch::end() const {
  close(socket_);
  if (process_ <= 0) return;
  kill(process_, SIGKILL);
  while (waitpid(process_, nullptr, __WALL) < 0 && errno == EINTR) {
  }
}

bool ForkedLaunch::receive(void* bytes, std::size_t size) {
  using namespace std::chrono;
  pollfd answer{socket_, POLLIN};
  for (const auto deadline = steady_clock::now() + patience_; !is_overdue_;) {
    const auto left = ceil<milliseconds>(deadline - steady_clock::now());
    is_overdue_ = left <= 0ms;
    if (!is_overdue_ && poll(&answer, 1, static_cast<int>(left.count())) > 0)
      return recv(socket_, bytes, size, MSG_WAITALL) == static_cast<ssize_t>(size);
  }
  return false;
}

void ForkedLaunch::restore() {
  constexpr Order order = Order::reset;
  if (Duration time{}; send(socket_, &order, sizeof order, MSG_NOSIGNAL) > 0) receive(&time, sizeof time);
}

std::optional<Duration> ForkedLaunch::run() {
  constexpr Order order = Order::run;
  Duration time{};
  return send(socket_, &order, sizeof order, MSG_NOSIGNAL) > 0 && receive(&time, sizeof time)
             ? std::optional{time}
             : std::nullopt;
}

}  // namespace hetscope::kernel_replay
