// Stands in for PAPI on a processor with two counters. Each event has a fixed value for a thread that is not
// the main one, so a sum tells how many were counted.

#include <papi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

constexpr std::size_t counters = 2;
constexpr auto names = std::to_array<std::string_view>(
    {"PAPI_TOT_INS", "PAPI_TOT_CYC", "PAPI_BR_INS", "PAPI_SP_OPS", "PAPI_DP_OPS", "PAPI_L3_TCM"});
constexpr std::array<long long, names.size()> values{5000, 7000, 300, 2000, 100, 10};

struct Set {
  pid_t thread = 0;
  std::vector<std::size_t> events;
  bool is_running = false;
};
std::map<int, Set>& sets = *new std::map<int, Set>;

std::size_t index_of(const char* name) {
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter)
int PAPI_library_init(int version) {
  return version;
}
char* PAPI_strerror(int) {
  return const_cast<char*>("refused");
}
const PAPI_component_info_t* PAPI_get_component_info(int) {
  static const PAPI_component_info_t cores{};
  return &cores;
}
int PAPI_enum_cmp_event(int* code, int step, int) {
  if (step == PAPI_ENUM_FIRST) return *code == PAPI_PRESET_MASK ? PAPI_OK : PAPI_ENOEVNT;
  return ++*code < PAPI_PRESET_MASK + std::ssize(names) ? PAPI_OK : PAPI_ENOEVNT;
}
int PAPI_event_code_to_name(int code, char* name) {
  const std::string_view own = names.at(static_cast<std::size_t>(code - PAPI_PRESET_MASK));
  name[own.copy(name, own.size())] = '\0';
  return PAPI_OK;
}
int PAPI_event_name_to_code(const char* name, int*) {
  return index_of(name) < names.size() ? PAPI_OK : PAPI_ENOEVNT;
}
int PAPI_create_eventset(int* set) {
  static int last = 0;
  sets[*set = ++last];
  return PAPI_OK;
}
int PAPI_assign_eventset_component(int, int) {
  return PAPI_OK;
}
int PAPI_attach(int set, unsigned long thread) {
  sets.at(set).thread = static_cast<pid_t>(thread);
  return access(("/proc/" + std::to_string(thread)).c_str(), F_OK) == 0 ? PAPI_OK : PAPI_ESYS;
}
int PAPI_add_named_event(int set, const char* name) {
  if (index_of(name) == names.size()) return PAPI_ENOEVNT;
  if (sets.at(set).events.size() == counters) return PAPI_ECNFLCT;
  sets.at(set).events.push_back(index_of(name));
  return PAPI_OK;
}
int PAPI_start(int set) {
  return std::exchange(sets.at(set).is_running, true) ? PAPI_EISRUN : PAPI_OK;
}
int PAPI_stop(int set, long long* found) {
  Set& own = sets.at(set);
  for (std::size_t i = 0; found != nullptr && i < own.events.size(); ++i)
    found[i] = own.thread != 0 && own.thread != getpid() ? values.at(own.events[i]) : 1;
  return std::exchange(own.is_running, false) ? PAPI_OK : PAPI_ENOTRUN;
}
int PAPI_cleanup_eventset(int set) {
  return sets.at(set).is_running ? PAPI_EISRUN : PAPI_OK;
}
int PAPI_destroy_eventset(int* set) {  // NOLINT(readability-non-const-parameter)
  sets.erase(*set);
  return PAPI_OK;
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter)
