#include "probe/python/interpreter.hpp"

#include <algorithm>

#include "probe/system/dynamic_section.hpp"
#include "probe/unwind/memory.hpp"

namespace hetscope::probe::python {
namespace {

std::atomic<EntryId> fault = EntryId::none;

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool runs_python_itself() {
  enum class Answer : std::uint8_t { unknown, no, yes };
  static constinit std::atomic<Answer> answer = Answer::unknown;
  if (answer == Answer::unknown) {
    std::array<char, 1024> path{};
    const ssize_t size = readlink("/proc/thread-self/exe", path.data(), path.size());
    const std::string_view name = file_name({path.data(), static_cast<std::size_t>(std::max(size, 0L))});
    answer = name.find("python") != std::string_view::npos ? Answer::yes : Answer::no;
  }
  return answer == Answer::yes;
}

/// As PY_VERSION_HEX. The variable came with 3.11, and PyGC_Enable with 3.10.
Address version_of(const DynamicSection& symbols) {
  if (const Address version = symbols.address_of("Py_Version")) return *pointer_to<Address>(version);
  return symbols.defines("PyGC_Enable") ? 0x030A00F0 : 0;
}

const Layout* refuse(std::string_view reason) {
  fault = intern_text(reason);
  return nullptr;
}

const Layout* layout_of(const DynamicSection& symbols) {
  constexpr Address release_candidate = 0xC;
  const Address version = version_of(symbols);
  const auto* layout =
      std::ranges::find(layouts, static_cast<int>(version >> 16U) - 0x300, &Layout::minor_version);
  if (layout == layouts.end() || (version >> 4U & 0xFU) < release_candidate)
    return refuse("this release of CPython is none of 3.10 to 3.15");
  if (symbols.defines("_Py_DecRefShared")) return refuse("this CPython is built without the GIL");
  // From 3.13 on, such a build has the usual layout.
  if (layout->minor_version < 13 && symbols.defines("_Py_ForgetReference"))
    return refuse("this CPython is built to trace references");
  if (!Memory::peek<Layout>(address_of(layout))) return refuse("this system denies process_vm_readv");
  return layout;
}

}  // namespace

bool holds_interpreter(const link_map& module) {
  return DynamicSection{module}.defines("_PyEval_EvalFrameDefault");
}

bool is_interpreter(const link_map& module) {
  return (*module.l_name == '\0' ? runs_python_itself()
                                 : file_name(module.l_name).starts_with("libpython")) &&
         holds_interpreter(module);
}

Interpreter Interpreter::in(const link_map& module) {
  const DynamicSection symbols{module};
  Interpreter found{layout_of(symbols), is_interpreter(module)};
  const bool has_functions = (symbols.find("Py_IsFinalizing", found.is_finalising) ||
                              symbols.find("_Py_IsFinalizing", found.is_finalising)) &&
                             symbols.find("PyInterpreterState_Main", found.main_state) &&
                             symbols.find("PyInterpreterState_ThreadHead", found.first_thread_of) &&
                             symbols.find("PyGILState_GetThisThreadState", found.state_of_this_thread);
  if (!has_functions && found.layout != nullptr) found.layout = refuse("this CPython hides its functions");
  return found;
}

EntryId take_fault() {
  return fault.exchange(EntryId::none);
}

}  // namespace hetscope::probe::python
