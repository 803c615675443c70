#include "launch/contained.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <set>
#include <sstream>

#include "base/error.hpp"

namespace hetscope {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = Deadline::clock;

/// A program's helpers often end just after it.
constexpr auto time_to_follow = 1s;
/// mpirun needs two seconds to end its ranks and remove their files.
constexpr auto time_to_clean_up = 3s;

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  for (const fs::directory_entry& entry : fs::directory_iterator{"/proc"}) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    std::string line;
    std::getline(std::ifstream{entry.path() / "stat"}, line, '\0');
    std::istringstream fields{line.substr(line.rfind(')') + 1)};
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent && parent == getpid()) found.push_back(std::stoi(name));
  }
  return found;
}

bool has_children() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return ended == 0;
}

/// The children of those that end become ours, and get the signal in their turn.
void signal_descendants(int signal, Deadline deadline, HeldSignals& signals) {
  std::set<pid_t> told;  // mpirun takes a second signal as an order to leave its files behind
  while (has_children() && Clock::now() < deadline) {
    for (const pid_t child : children()) {
      if (told.insert(child).second) kill(child, signal);
    }
    signals.pause(std::min(deadline, Clock::now() + 100ms));
  }
}

int open_or_throw(const fs::path& file, int flags) {
  const int descriptor = open(file.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) throw FileError(file, describe_errno(errno));
  return descriptor;
}

}  // namespace

std::optional<int> run_contained(const Launch& launch, const fs::path& log, Deadline deadline,
                                 HeldSignals& signals) {
  // Ranks and daemons leave their process group, but they cannot leave this.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const int input = open_or_throw("/dev/null", O_RDONLY);
  const int output = open_or_throw(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  const pid_t child = HeldSignals::fork_child(SIGKILL);
  if (child == 0) {
    setsid();  // it may signal its own process group
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    signals.release();
    become_program(launch);
  }
  close(input);
  close(output);

  std::optional<int> result;
  while (!result) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended == child) result = status;
    if (ended > 0) continue;
    if (signals.received() != 0 || Clock::now() >= deadline) break;
    signals.pause(deadline);
  }
  if (result) signal_descendants(0, Clock::now() + time_to_follow, signals);
  signal_descendants(SIGTERM, Clock::now() + time_to_clean_up, signals);
  // With a limit, since a process can hang in a driver or belong to another user.
  signal_descendants(SIGKILL, Clock::now() + 30s, signals);
  return result;
}

}  // namespace hetscope
