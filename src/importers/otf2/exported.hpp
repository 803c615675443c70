#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "importers/otf2/records.hpp"
#include "trace/trace.hpp"

namespace hetscope::otf2 {

/// What an attribute or a property of this name states, if anything.
std::optional<Fact> fact_named(std::string_view name);
Meaning meaning_named(std::string_view name);

/// Fills a process's shard from an archive that `hetscope export` wrote, in which nothing is left to infer.
void import_exported(const Definitions& definitions, std::span<const Track> threads,
                     std::span<const Track> streams, Trace& trace, Shard& shard);

}  // namespace hetscope::otf2
