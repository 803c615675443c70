#pragma once

#include <map>
#include <string>
#include <string_view>

// Each function throws Fault for damaged data.

namespace hetscope {

/// The content of each member, by its name without folders.
std::map<std::string_view, std::string_view> tar_members(std::string_view tar);
std::map<std::string, std::string> zip_members(std::string_view zip);
/// Unpacks gzip or zlib data.
std::string inflated(std::string_view packed, std::size_t room);
/// The most bytes that so many may unpack to.
std::size_t room_to_unpack(std::size_t packed_size);

}  // namespace hetscope
