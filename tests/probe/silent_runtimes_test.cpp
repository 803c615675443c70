#include "support/recorded.hpp"

namespace hetscope::test {
namespace {

using testing::HasSubstr;

TEST(SilentRuntimes, AreNamedThoughTheProgramHasClosedThem) {
  for (const auto& [library, name] :
       {std::pair{"libze_loader.so.1", "Level Zero"}, {"libamdhip64.so.6", "loaded HIP"}}) {
    const Recorded run{
        std::string{"load_plugin ./"} + library,
        std::string{"echo 'void plugin_main(void) {}' | cc -shared -xc - -o "} + library + ";"};
    EXPECT_THAT(run.facts.text("/notes"), HasSubstr(name));
    EXPECT_EQ(run.facts["/health/unrecorded_api"], 1);
  }
}

TEST(SilentRuntimes, OpenClThroughAHandleAndWithoutLayersIsNamed) {
  const std::string build = R"(echo '#include <dlfcn.h>
    int main(void) {
      unsigned count = 0;
      void* get = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetPlatformIDs");
      return ((int (*)(unsigned, void*, unsigned*))get)(0, 0, &count);
    }' | cc -xc - -o handle;)";
  EXPECT_THAT(Recorded("env -u OPENCL_LAYERS ./handle", build).facts.text("/notes"),
              HasSubstr("no call of it was seen"));
  EXPECT_EQ(Recorded("./handle", build).facts["/health/unrecorded_api"], 0);
}

TEST(SilentRuntimes, NeitherHwlocsListOfDevicesNorLdconfigIsALoss) {
  const std::string build =
      R"(echo | cc -xc - -shared -o hwloc_opencl.so; echo | cc -xc - -shared -o libnvidia-opencl.so.1;)";
  const std::string with_driver = "env LD_PRELOAD=$LD_PRELOAD:./libnvidia-opencl.so.1";
  EXPECT_EQ(Recorded("sh -c '" + with_driver + " true'", build).facts["/health/unrecorded_api"], 1);
  EXPECT_EQ(
      Recorded("sh -c '" + with_driver + ":./hwloc_opencl.so true'", build).facts["/health/unrecorded_api"],
      0);
  const Facts facts = Recorded{"sh -c '/sbin/ldconfig -p; true'"}.facts;
  EXPECT_EQ(facts["/health/unrecorded_api"] + facts["/health/unrecorded_program"], 0);
}

TEST(SilentRuntimes, OpenMpWithItsToolsDisabledIsNamed) {
  const Recorded run{"./region",
                     "printf 'int main(void) {\\n#pragma omp parallel\\n;}' | clang -fopenmp -xc - -o "
                     "region; OMP_TOOL=disabled"};
  EXPECT_THAT(run.facts.text("/notes"), HasSubstr("OMP_TOOL is disabled"));
}

}  // namespace
}  // namespace hetscope::test
