#include "base/credentials.hpp"

#include <fmt/format.h>
#include <regex.h>

#include <list>

namespace hetscope {
namespace {

constexpr std::string_view mask = "***";

/// POSIX's, since std::regex overflows the stack on a long word. Its last group is the credential.
class Pattern {
 public:
  explicit Pattern(const std::string& text, int flags = REG_ICASE) {
    regcomp(&compiled_, text.c_str(), REG_EXTENDED | flags);
  }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  void mask_in(std::string& text) const {
    std::vector<regmatch_t> groups(compiled_.re_nsub + 1);
    for (std::size_t at = 0;
         regexec(&compiled_, &text[at], groups.size(), groups.data(), at > 0 ? REG_NOTBOL : 0) == 0;) {
      at += static_cast<std::size_t>(groups.back().rm_so);
      text.replace(at, static_cast<std::size_t>(groups.back().rm_eo - groups.back().rm_so), mask);
      at += mask.size();
    }
  }

 private:
  regex_t compiled_{};
};

/// A command's words are joined by this, so that one pattern sees an option and its value.
constexpr char separator = '\x1f';

std::list<Pattern> make_patterns() {
  std::list<Pattern> all;
  const auto add = [&](std::string_view form, std::string_view names = "", int least = 1) {
    all.emplace_back(fmt::format(fmt::runtime(form), fmt::arg("names", names), fmt::arg("least", least),
                                 fmt::arg("rest", least - 1), fmt::arg("s", separator)));
  };
  add(R"((bearer|authorization: *basic|authorization: *token) +([^ "'{s}]{{8,}}))");
  // The second kind of name also has harmless values, as in --key=2 and --pad-token=0.
  for (const auto& [names, least] :
       {std::pair{"(password|passwd|passphrase|secret|api[-_]?key|access[-_]?key|[-_]pwd|[-_]pw)", 1},
        std::pair{"(token|key|auth|pass|credentials?|cookie|signature)", 8}}) {
    add(R"((^|{s})([-a-z0-9_.+]*{names})=([^{s}]{{{least},}}))", names, least);
    add(R"((^|{s})-[-a-z0-9_.]*{names}{s}([^-{s}][^{s}]{{{rest},}}))", names, least);
    add(R"({names}["']? *[=:] *("[^"{s}]{{{least},}}"|'[^'{s}]{{{least},}}'|[^ &;"'*{s}][^ &;"'{s}]{{{rest},}}))",
        names, least);
    add(R"([ {s}]-[-a-z0-9_.]*{names} +("[^"{s}]{{{least},}}"|'[^'{s}]{{{least},}}'|[^- {s}][^ ;{s}]{{{rest},}}))",
        names, least);
  }
  add(R"(://[^/:@ {s}]*:([^/ {s}]+)@)");
  add(R"([ {s}](-u|--user)[ ={s}][^ :{s}]+:([^ {s}]+))");
  all.emplace_back(fmt::format("(mysql|mariadb|sshpass)[^;|&]*[ {0}]-p[ {0}]?([^- {0}][^ {0}]*)", separator),
                   0);
  // Services begin their tokens with a mark, so that scanners can find them.
  all.emplace_back(
      "(^|[^A-Za-z0-9_-])(hf_[A-Za-z0-9]{20,}|sk-[A-Za-z0-9_-]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|"
      "github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_-]{20,}|xox[a-z]-[A-Za-z0-9-]{20,}|A[KS]IA[A-Z0-9]{16}|"
      "AIza[A-Za-z0-9_-]{30,}|eyJ[A-Za-z0-9_-]+\\.eyJ[A-Za-z0-9_.-]+)",
      0);
  return all;
}

}  // namespace

std::string without_credentials(std::string word) {
  static const std::list<Pattern> patterns = make_patterns();
  for (const Pattern& pattern : patterns) pattern.mask_in(word);
  return word;
}

std::vector<std::string> without_credentials(std::vector<std::string> command) {
  if (command.empty()) return command;
  std::string line;
  for (const std::string& word : command) line.append(word).push_back(separator);
  const std::string masked = without_credentials(line);
  if (masked == line) return command;
  command.clear();
  for (std::size_t begin = 0, end = 0; (end = masked.find(separator, begin)) != std::string::npos;
       begin = end + 1)
    command.push_back(masked.substr(begin, end - begin));
  return command;
}

}  // namespace hetscope
