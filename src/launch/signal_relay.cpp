#include "launch/signal_relay.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <thread>

namespace hetscope {
namespace {

using namespace std::chrono_literals;

/// Slurm and systemd signal a job's processes one by one.
constexpr auto time_to_reach_all = 20ms;
constexpr int patience_ms = 1000;

void take_pending(std::vector<siginfo_t>& taken) {
  const sigset_t signals = relayed_signals();
  const timespec no_wait{};
  for (siginfo_t info{}; sigtimedwait(&signals, &info, &no_wait) > 0;) taken.push_back(info);
}

/// So that pkill finds the witness where it finds the program, and not where it finds only hetscope.
void rename_process(std::string_view name, const std::vector<std::string>& command) {
  prctl(PR_SET_NAME, std::string{name}.c_str());
  std::ifstream file{"/proc/self/cmdline"};
  auto own_size = std::distance(std::istreambuf_iterator{file}, {});
  for (const std::string& word : command) own_size -= std::ssize(word) + 1;
  if (own_size <= 0) return;
  std::fill_n(program_invocation_name, own_size, ' ');
  name.copy(program_invocation_name, static_cast<std::size_t>(own_size));
}

/// A signal does not tell whether it was sent to a process or to its whole group. The witness is another
/// process of the group that nobody means to signal, so what reaches it was sent to all.
class Witness {
 public:
  explicit Witness(const std::vector<std::string>& command) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    process_ = fork();
    socket_ = ends[process_ == 0 ? 0 : 1];
    close(ends[process_ == 0 ? 1 : 0]);
    if (process_ != 0) return;
    rename_process("signal-witness", command);
    answer_until_orphaned();
  }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    close(socket_);
    if (process_ > 0 && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
  }

  /// What it has received since it was last asked.
  [[nodiscard]] sigset_t ask() const {
    sigset_t received{};
    pollfd answer{socket_, POLLIN};
    if (send(socket_, "?", 1, MSG_NOSIGNAL) == 1 && poll(&answer, 1, patience_ms) == 1)
      recv(socket_, &received, sizeof received, MSG_WAITALL);
    return received;
  }

 private:
  [[noreturn]] void answer_until_orphaned() const {
    for (char question = 0; recv(socket_, &question, 1, 0) == 1;) {
      std::vector<siginfo_t> taken;
      take_pending(taken);
      sigset_t received{};
      for (const siginfo_t& info : taken) sigaddset(&received, info.si_signo);
      send(socket_, &received, sizeof received, MSG_NOSIGNAL);
    }
    _exit(0);
  }

  pid_t process_ = -1;
  int socket_ = -1;
};

bool is_news_of_child(const siginfo_t& info) {
  return info.si_signo == SIGCHLD && info.si_code > 0;
}

void relay(const siginfo_t& info, bool was_for_group, pid_t child) {
  if (was_for_group) {
    // In our place, a program that founds a group would have stayed in the one that it leads.
    if (getpgid(child) == child && getpgrp() == getpid()) kill(-child, info.si_signo);
    return;
  }
  const pid_t target = info.si_code <= 0 && info.si_pid == child ? getppid() : child;
  if (target == 0) return;  // the parent is in another namespace
  info.si_code == SI_QUEUE ? sigqueue(target, info.si_signo, info.si_value) : kill(target, info.si_signo);
}

}  // namespace

sigset_t relayed_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&signals, own);
  return signals;
}

int relay_signals(pid_t child, const std::vector<std::string>& command) {
  const sigset_t signals = relayed_signals();
  const Witness witness{command};
  for (int status = 0;;) {
    const bool has_ended = waitpid(child, &status, WNOHANG) == child;
    std::vector<siginfo_t> taken;
    if (siginfo_t first{}; !has_ended && sigwaitinfo(&signals, &first) > 0) taken.push_back(first);
    take_pending(taken);
    if (!std::ranges::all_of(taken, is_news_of_child)) {
      std::this_thread::sleep_for(time_to_reach_all);
      const sigset_t for_group = witness.ask();
      take_pending(taken);
      // The id of a child that has ended may be another's by now.
      std::erase_if(taken, [&](const siginfo_t& info) {
        return is_news_of_child(info) || (has_ended && (info.si_code > 0 || info.si_pid != child));
      });
      for (const siginfo_t& info : taken) relay(info, sigismember(&for_group, info.si_signo) == 1, child);
    }
    if (has_ended) return status;
  }
}

}  // namespace hetscope
