#include "importers/symbols/symbols.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/system/paths.hpp"

namespace hetscope {

format::Damage Symbols::load(const std::filesystem::path& file) {
  std::unordered_map<format::Field, std::string> texts;
  std::unordered_map<format::Field, Module> modules;
  Symbol* last = nullptr;
  return format::read_records(file, [&](const format::Record& record, std::string_view bytes) {
    if (record.kind == format::Kind::text) texts[record.as<format::Text>().id] = bytes;
    if (record.kind == format::Kind::module)
      modules[record.as<format::Module>().id] = to_module(record, bytes);
    if (record.kind == format::Kind::loop && last != nullptr) {
      const auto [first_line, last_line, vector_bits, load_percent, is_search, is_indirect, skips_body] =
          record.as<format::Loop>();
      last->loops.push_back({static_cast<std::uint32_t>(first_line), static_cast<std::uint32_t>(last_line),
                             static_cast<std::uint32_t>(vector_bits), static_cast<std::uint8_t>(load_percent),
                             is_search != 0, is_indirect != 0, skips_body != 0});
    }
    if (record.kind != format::Kind::symbol) return;
    const auto symbol = record.as<format::Symbol>();
    last = &known_[modules[symbol.module]][symbol.address].emplace_back(
        Symbol{texts[symbol.name], texts[symbol.file], static_cast<std::uint32_t>(symbol.line),
               symbol.is_unoptimised != 0, static_cast<StallKind>(symbol.stall)});
  });
}

void Symbols::save(const std::filesystem::path& file) const {
  format::FileBuilder builder;
  std::unordered_map<std::string_view, format::Field> text_ids{{"", 0}};
  const auto id_of = [&](std::string_view text) {
    const auto [entry, is_new] = text_ids.try_emplace(text, text_ids.size());
    if (is_new) builder.add(format::Text{entry->second}, text);
    return entry->second;
  };
  format::Field module_id = 0;
  for (const auto& [module, addresses] : known_) {
    builder.add(format::Module{++module_id, module.build_id.size()}, module.build_id + module.path);
    for (const auto& [address, symbols] : addresses) {
      for (const Symbol& symbol : symbols) {
        builder.add(format::Symbol{module_id, address, id_of(symbol.name), id_of(symbol.file), symbol.line,
                                   format::Field{symbol.is_unoptimised},
                                   static_cast<format::Field>(symbol.stall)});
        for (const Loop& loop : symbol.loops)
          builder.add(format::Loop{loop.first_line, loop.last_line, loop.vector_bits, loop.load_percent,
                                   format::Field{loop.is_search}, format::Field{loop.is_indirect},
                                   format::Field{loop.skips_body}});
      }
    }
  }
  builder.save(file);
}

const std::vector<Symbol>& Symbols::lookup(const Module& module, format::Field address) {
  const auto [symbols, is_new] = known_[module].try_emplace(address);
  if (is_new) {
    const auto [binary, is_unopened] = binaries_.try_emplace(module);
    if (is_unopened) binary->second = Binary::open(module);
    if (binary->second) symbols->second = binary->second->lookup(address);
  }
  return symbols->second;
}

const Symbol& Symbols::lookup_python(const std::string& file, std::uint32_t line) {
  std::vector<Symbol>& symbols = known_[{.path = file}][line];
  if (symbols.empty()) {
    const auto [source, is_unopened] = sources_.try_emplace(file);
    if (is_unopened && opens_sources_) source->second = PythonSource::open(file);
    symbols.push_back(source->second.lookup(line));
  }
  return symbols.front();
}

bool Symbols::is_named_by_binary(const std::string& file, const std::filesystem::path& recording) const {
  const auto names_it = [&](const std::vector<Symbol>& symbols) {
    return std::ranges::count(symbols, file, &Symbol::file) > 0;
  };
  for (const auto& [module, addresses] : known_) {
    const auto stored =
        std::ranges::find_if(addresses, [&](const auto& entry) { return names_it(entry.second); });
    // A relative path, also one through /proc/self/cwd, may lead to a binary that came with the recording.
    const std::filesystem::path path = std::filesystem::path{module.path}.lexically_normal();
    std::error_code is_gone;
    if (stored == addresses.end() || !path.is_absolute() || is_within(path, "/proc") ||
        is_within(std::filesystem::canonical(path, is_gone), recording))
      continue;
    if (const auto binary = Binary::open(module); binary && names_it(binary->lookup(stored->first)))
      return true;
  }
  return false;
}

std::vector<std::filesystem::path> Symbols::consulted() const {
  std::vector<std::filesystem::path> paths;
  for (const auto& [module, binary] : binaries_) paths.emplace_back(module.path);
  if (!paths.empty()) paths.emplace_back("/usr/lib/debug");
  return paths;
}

std::set<std::string> Symbols::missing() const {
  std::set<std::string> paths;
  for (const auto& [module, binary] : binaries_) {
    // The kernel's vDSO has a name but no file.
    if (!binary && module.path.starts_with('/')) paths.insert(module.path);
  }
  return paths;
}

}  // namespace hetscope
