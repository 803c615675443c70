#include "output/text.hpp"

#include <algorithm>
#include <utility>

#include "output/text_sections.hpp"

namespace hetscope {

std::string to_text(const Report& report, const TextOptions& options) {
  Page page{std::clamp<std::size_t>(options.width, 80, 160), options.colour};
  sections::summary(report, options, page);
  sections::bars(report, options, page);
  sections::causes(report, options, page);
  if (options.tree) sections::call_tree(report, options, page);
  return std::move(page).text();
}

}  // namespace hetscope
