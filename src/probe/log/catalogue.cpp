#include "probe/log/catalogue.hpp"

namespace hetscope::probe {
namespace {

/// An entry's id is the index of its first cell.
struct alignas(Entry) Cell {
  std::array<char, sizeof(Entry)> bytes;
};

constexpr unsigned bucket_bits = 16;

struct Catalogue {
  std::atomic<std::size_t> cells_used;
  std::array<std::atomic<EntryId>, std::size_t{1} << bucket_bits> buckets;
  std::array<Cell, std::size_t{1} << 23U> cells;  // four million frames
};

Catalogue* catalogue = nullptr;

std::uint64_t hash(std::uint64_t seed, std::string_view bytes) {
  constexpr std::uint64_t odd = 0x9E3779B97F4A7C15U;
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    seed = (std::rotl(seed, 29) ^ word) * odd;
  }
  for (const char byte : bytes) seed = (seed ^ static_cast<unsigned char>(byte)) * odd;
  return seed;
}

EntryId create(EntryKind kind, std::string_view head, std::string_view tail) {
  const std::size_t size = head.size() + tail.size();
  const std::size_t cells = 1 + ((size + sizeof(Cell) - 1) / sizeof(Cell));
  const std::size_t first = 1 + catalogue->cells_used.fetch_add(cells, std::memory_order_relaxed);
  if (first + cells >= catalogue->cells.size()) return EntryId::none;
  const auto id = static_cast<EntryId>(first);
  entry(id).kind = kind;
  entry(id).key_size = static_cast<std::uint32_t>(size);
  char* key = reinterpret_cast<char*>(&entry(id) + 1);
  tail.copy(key + head.copy(key, head.size()), tail.size());
  return id;
}

std::atomic<EntryId>& bucket_of(std::string_view head, std::string_view tail) {
  return catalogue->buckets[hash(hash(1, head), tail) >> (64 - bucket_bits)];
}

EntryId search(EntryId first, EntryKind kind, std::string_view head, std::string_view tail) {
  for (EntryId id = first; id != EntryId::none; id = entry(id).next) {
    const std::string_view key = entry(id).key();
    if (entry(id).kind == kind && key.size() == head.size() + tail.size() && key.starts_with(head) &&
        key.ends_with(tail)) {
      return id;
    }
  }
  return EntryId::none;
}

}  // namespace

bool open_catalogue() {
  catalogue = map_zeroed<Catalogue>();
  return catalogue != nullptr;
}

Entry& entry(EntryId id) {
  return reinterpret_cast<Entry&>(catalogue->cells[field(id)]);
}

EntryId find_entry(EntryKind kind, std::string_view head, std::string_view tail) {
  return search(bucket_of(head, tail).load(std::memory_order_acquire), kind, head, tail);
}

EntryId intern(EntryKind kind, std::string_view head, std::string_view tail) {
  std::atomic<EntryId>& bucket = bucket_of(head, tail);
  EntryId created = EntryId::none;
  for (EntryId first = bucket.load(std::memory_order_acquire);;) {
    if (const EntryId id = search(first, kind, head, tail); id != EntryId::none) return id;
    if (created == EntryId::none) created = create(kind, head, tail);
    if (created == EntryId::none) return created;
    entry(created).next = first;
    if (bucket.compare_exchange_strong(first, created, std::memory_order_acq_rel)) return created;
  }
}

EntryId intern_frame(const FrameKey& key) {
  static_assert(std::has_unique_object_representations_v<FrameKey>);
  return intern(EntryKind::frame, format::bytes_of(key));
}

}  // namespace hetscope::probe
