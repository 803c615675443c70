#include "support/scratch.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace hetscope::test {

namespace fs = std::filesystem;

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "hetscope-test-XXXXXX";
  folder_ = mkdtemp(name.data());
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

fs::path Scratch::write(const fs::path& name, std::string_view content) {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream{folder_ / name, std::ios::binary} << content;
  return folder_ / name;
}

Outcome Scratch::run(const std::string& line) {
  setenv("BUILD", BUILD_FOLDER, 1);
  setenv("SCRATCH", folder_.c_str(), 1);
  write(".script", fmt::format(R"(
    export PROGRAMS="$BUILD/tests/programs"
    export PATH="$BUILD/bin:$BUILD/examples:$PROGRAMS:$PROGRAMS/counters:$PATH"
    export OCL_ICD_VENDORS=pocl.icd POCL_MAX_PTHREAD_COUNT=1 POCL_CACHE_DIR="$BUILD/pocl-cache"
    export XDG_DATA_HOME="$SCRATCH/.data" XDG_CACHE_HOME="$SCRATCH/.cache"
    ulimit -c 0
    {}
    exit)",
                               line));
  // NOLINTNEXTLINE(bugprone-command-processor): the tests type commands as users do
  const int status = std::system(R"(cd "$SCRATCH" && bash .script >.out 2>.err </dev/null)");
  return {WEXITSTATUS(status), content_of(folder_ / ".out"), content_of(folder_ / ".err")};
}

std::string content_of(const fs::path& file) {
  std::ostringstream content;
  content << std::ifstream{file, std::ios::binary}.rdbuf();
  return content.str();
}

}  // namespace hetscope::test
