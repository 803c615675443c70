#include "sweep/slurm.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/time.hpp"
#include "format/file.hpp"
#include "launch/tool.hpp"

namespace hetscope::sweep {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Slurm's MaxArraySize is 1,001 unless a site has changed it.
constexpr std::size_t largest_array = 1000;
/// Sites ask that their controller is not polled often.
constexpr auto longest_pause = 30s;
constexpr int most_silences = 10;

std::vector<std::string> lines_of(std::istream&& text) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

/// Sites print banners around the answers of sbatch and squeue, and wrappers may drop --parsable.
std::vector<std::string> job_ids_in(const std::string& answer) {
  constexpr std::string_view plain_words = "Submitted batch job ";
  std::vector<std::string> ids;
  for (std::string& line : lines_of(std::istringstream{answer})) {
    if (line.starts_with(plain_words))
      line = line.substr(plain_words.size(), line.find(' ', plain_words.size()) - plain_words.size());
    std::istringstream words{line};
    std::string id;
    std::string more;
    words >> id >> more;
    id.resize(std::min(id.size(), id.find(';')));  // the cluster's name follows
    if (!id.empty() && more.empty() && id.find_first_not_of("0123456789") == std::string::npos)
      ids.push_back(id);
  }
  return ids;
}

/// In sbatch's patterns for file names, % is special.
std::string literally(const fs::path& folder) {
  std::string text;
  for (const char c : folder.string()) text.append(c == '%' ? 2 : 1, c);
  return text;
}

}  // namespace

SlurmJobs::SlurmJobs(Folder folder, std::vector<std::string> task, std::vector<std::string> options)
    : folder_(std::move(folder)),
      own_(fs::absolute(folder_.jobs().parent_path())),
      task_(std::move(task)),
      options_(std::move(options)) {}

void SlurmJobs::submit(std::span<const Trial> trials) const {
  fs::create_directories(own_);
  // The command comes as the script's arguments, so no shell reads it.
  format::write_whole(own_ / "task.sh", "#!/bin/sh\nexec \"$@\"\n");
  std::map<std::vector<std::string>, std::vector<Trial>> by_options;
  for (const Trial& trial : trials) {
    fs::remove(folder_.failure(trial));
    by_options[Recipe{.command = options_}.filled(trial.setting).command].push_back(trial);
  }
  for (const auto& [options, alike] : by_options) {
    for (std::size_t first = 0; first < alike.size(); first += largest_array)
      submit_array(std::span{alike}.subspan(first, std::min(largest_array, alike.size() - first)), options);
  }
}

void SlurmJobs::submit_array(std::span<const Trial> trials, const std::vector<std::string>& options) const {
  fs::path list;
  for (int number = 1; list.empty() || fs::exists(list); ++number)
    list = own_ / fmt::format("array{}.txt", number);
  std::string names;
  for (const Trial& trial : trials) names += trial.name() + '\n';
  format::write_whole(list, names);

  std::vector<std::string> command{"sbatch", "--job-name=hetscope-sweep", "--requeue"};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(),
                 {"--parsable", fmt::format("--array=0-{}", trials.size() - 1),
                  fmt::format("--output={}/{}-%a.log", literally(own_), list.stem().string()),
                  "--open-mode=append", own_ / "task.sh", task_[0], task_[1], "--slurm-task", list});
  command.insert(command.end(), task_.begin() + 2, task_.end());
  const std::optional<std::string> answer = run_tool(command);
  if (!answer)
    throw std::runtime_error("sbatch refused the jobs; any that it took go on, and the same command resumes");
  const std::vector<std::string> ids = job_ids_in(*answer);
  if (ids.empty())
    throw std::runtime_error(
        "sbatch gave no job id, so nothing more is submitted; if squeue shows the jobs, let them end, and "
        "the "
        "same command resumes");
  std::ofstream known{folder_.jobs(), std::ios::app};
  for (const std::string& id : ids) known << id << '\n';
  if (!known.flush()) throw FileError(folder_.jobs(), describe_errno(errno));
}

void SlurmJobs::await(const std::function<void(std::size_t)>& tell) const {
  const std::vector<std::string> ours = lines_of(std::ifstream{folder_.jobs()});
  std::size_t told = 0;
  int silences = 0;
  for (Duration pause = 500ms; !ours.empty(); pause = std::min<Duration>(pause * 5 / 4, longest_pause)) {
    if (const auto queue = run_tool({"squeue", "--me", "--all", "--array", "--noheader", "--format=%F"})) {
      const auto left = static_cast<std::size_t>(std::ranges::count_if(
          job_ids_in(*queue), [&](const std::string& job) { return std::ranges::count(ours, job) > 0; }));
      if (left == 0) break;
      if (std::exchange(told, left) != left) tell(left);
      silences = 0;
    } else if (++silences == most_silences) {
      throw std::runtime_error("squeue does not answer; the jobs go on, and the same command resumes");
    }
    std::this_thread::sleep_for(pause);
  }
  fs::remove(folder_.jobs());
}

void SlurmJobs::give_up(const Trial& trial) const {
  folder_.note_failure(
      trial, "its jobs were cancelled, timed out or lost their node; see the logs in " + own_.string());
}

std::string SlurmJobs::own_trial(const fs::path& list) {
  const char* const index = std::getenv("SLURM_ARRAY_TASK_ID");
  const std::vector<std::string> names = lines_of(std::ifstream{list});
  const std::size_t line = index != nullptr ? std::strtoul(index, nullptr, 10) : names.size();
  if (line >= names.size()) throw FileError(list, "it names no run for this job");
  return names[line];
}

}  // namespace hetscope::sweep
