#include "sweep/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <ranges>
#include <set>
#include <stdexcept>

#include "base/credentials.hpp"
#include "format/job.hpp"

namespace hetscope::sweep {
namespace {

/// Whether they differ at most by case, and by one letter or one swap of neighbours.
bool resemble(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  for (; !a.empty() && !b.empty() && same(a.front(), b.front()); a.remove_prefix(1)) b.remove_prefix(1);
  for (; !a.empty() && !b.empty() && same(a.back(), b.back()); a.remove_suffix(1)) b.remove_suffix(1);
  return (a.size() <= 1 && b.size() <= 1) || (a.size() == 2 && std::ranges::is_permutation(a, b));
}

/// Whether the word, in braces, is more likely meant for us than for awk, Python or the like.
bool is_ours(std::string_view word, const Recipe& recipe) {
  return word.size() == 1 || std::ranges::any_of(recipe.parameters, [&](const std::string& name) {
           return resemble(word, name);
         });
}

using Replacement = std::function<std::string(const std::string& word)>;

/// Replaces each {word}, but not a shell's ${word}. Our own words are escaped as {{word}}.
std::string replace_in(std::string text, const Recipe& recipe, const Replacement& replacement) {
  for (std::size_t open = 0; (open = text.find('{', open)) != std::string::npos;) {
    const std::size_t close = text.find('}', open);
    const std::string word = text.substr(open + 1, close - open - 1);
    const char before = open > 0 ? text[open - 1] : ' ';
    if (close == std::string::npos || !is_name(word) || before == '$') {
      ++open;
      continue;
    }
    const bool is_escaped = before == '{' && text[close + 1] == '}' && is_ours(word, recipe);
    const std::string value = is_escaped ? word : replacement(word);
    text.replace(open, close + 1 - open, value);
    open += value.size();
  }
  return text;
}

Recipe replace_all(Recipe recipe, const Replacement& replacement) {
  for (std::string& argument : recipe.command) argument = replace_in(argument, recipe, replacement);
  for (auto& [name, value] : recipe.environment) value = replace_in(value, recipe, replacement);
  return recipe;
}

}  // namespace

std::vector<std::string> Recipe::check() const {
  std::set<std::string> words;
  replace_all(*this, [&](const std::string& word) { return *words.insert(word).first; });
  std::vector<std::string> others;
  for (const std::string& word : words) {
    if (std::ranges::count(parameters, word) > 0) continue;
    if (is_ours(word, *this)) {
      throw std::invalid_argument(
          fmt::format("{{{0}}} is none of the parameters ({1}); to pass it on as it is, write {{{{{0}}}}}",
                      word, fmt::join(parameters, ", ")));
    }
    others.push_back('{' + word + '}');
  }
  for (const std::string& name : parameters) {
    if (words.contains(name)) continue;
    throw std::invalid_argument(fmt::format(
        "the parameter {0} is used nowhere; write {{{0}}} in the command, or give --env NAME={{{0}}}", name));
  }
  return others;
}

Recipe Recipe::masked() const {
  Recipe safe = *this;
  safe.command = without_credentials(command);
  safe.environment = without_credentials(environment);
  if (safe.masked_check == 0 && (safe.command != command || safe.environment != environment)) {
    const std::string whole =
        fmt::format("{} {}", fmt::join(command, "\n"), fmt::join(std::views::values(environment), "\n"));
    safe.masked_check = 1 + static_cast<unsigned>(format::fingerprint(whole) % 0xFFFF);
  }
  return safe;
}

Recipe Recipe::filled(const Setting& setting) const {
  return replace_all(*this, [&](const std::string& word) {
    return setting.contains(word) ? setting.at(word) : '{' + word + '}';
  });
}

}  // namespace hetscope::sweep
