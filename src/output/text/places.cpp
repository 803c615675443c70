#include "output/text/places.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "output/text/display_text.hpp"
#include "report/causes.hpp"

namespace hetscope {
namespace {

std::string location(const Frame& frame) {
  const std::string file = printable(frame.file.substr(frame.file.rfind('/') + 1));
  return frame.line == 0 ? file : fmt::format("{}:{}", file, frame.line);
}

}  // namespace

std::string place(const CallTree& paths, PathId caller, PathId path, std::size_t width,
                  std::string_view prefix) {
  const Frame* source = source_of(paths, path);
  caller =
      source != nullptr && !source->is_first_line ? programs_caller(paths, caller) : own_code(paths, caller);
  std::string line = source != nullptr ? location(*source) : "";
  // PyTorch's profiler knows where a function begins, and not the line of a call in it.
  if (source != nullptr && source->is_first_line && source->line > 0) line.insert(0, "def at ");
  // A construct has its place in its name.
  if (paths.frame(caller).name.ends_with(" at " + line)) line.clear();
  const std::size_t taken = columns(prefix) + 3 + (line.empty() ? 0 : columns(line) + 2);
  if (caller == CallTree::root || taken + 10 > width) return truncate(line, width);
  return fmt::format("{}in {}{}{}", prefix, shorten(paths.frame(caller).name, width - taken),
                     line.empty() ? "" : ", ", line);
}

void write_whole_path(const CallTree& paths, PathId path, Page& page) {
  if (paths.depth(path) == 1) return;
  for (; path != CallTree::root; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    const std::string line = frame.file.empty() ? "" : "  " + location(frame);
    const std::size_t room = page.width() - 8 - std::min(columns(line), page.width() / 2);
    page.line(page.styled(fmt::format("        {}{}", shorten(frame.name, room), line), Style::dim));
  }
}

}  // namespace hetscope
