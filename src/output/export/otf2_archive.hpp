#pragma once

#include <otf2/otf2.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "base/interner.hpp"

namespace hetscope {

/// Runs `write` in a process of its own, which libotf2's first error ends; then throws std::runtime_error.
/// libotf2 does not return all errors, and frees a buffer twice if it goes on after a failed write.
template <class Write>
void guard_libotf2(const Write& write) {
  using Cause = std::array<char, 256>;  // empty after success
  void* const shared =
      mmap(nullptr, sizeof(Cause), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  const std::unique_ptr<Cause, void (*)(Cause*)> cause{new (shared)
                                                           Cause{"the process that wrote it was killed"},
                                                       [](Cause* own) { munmap(own, sizeof(Cause)); }};
  static constexpr auto finish = [](void* into, const char* text) {
    std::snprintf(static_cast<Cause*>(into)->data(), sizeof(Cause), "%s", text);
    _exit(0);
  };

  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category());
  if (child == 0) {
    OTF2_Error_RegisterCallback(
        [](void* into, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*, va_list) {
          if (code > OTF2_SUCCESS || code == OTF2_ABORT) finish(into, OTF2_Error_GetDescription(code));
          return code;
        },
        shared);
    try {
      write();
      finish(shared, "");
    } catch (const std::exception& error) {
      finish(shared, error.what());
    }
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (cause->front() != '\0') throw std::runtime_error(cause->data());
}

/// An archive that libotf2 is writing, with its texts and attributes. For use inside guard_libotf2 only.
class Otf2Archive {
 public:
  static constexpr const char* name = "traces";
  /// The importer knows exports by it.
  static constexpr const char* creator = "hetscope export";

  explicit Otf2Archive(const std::filesystem::path& folder) {
    static constexpr OTF2_FlushCallbacks always_flush{
        [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
        nullptr};
    archive_ = need(OTF2_Archive_Open(folder.c_str(), name, OTF2_FILEMODE_WRITE,
                                      OTF2_CHUNK_SIZE_EVENTS_DEFAULT, OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT,
                                      OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
    OTF2_Archive_SetFlushCallbacks(archive_, &always_flush, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive_);
    OTF2_Archive_SetCreator(archive_, creator);
    OTF2_Archive_OpenEvtFiles(archive_);
    OTF2_Archive_OpenDefFiles(archive_);
    definitions_ = need(OTF2_Archive_GetGlobalDefWriter(archive_));
  }

  [[nodiscard]] OTF2_GlobalDefWriter* definitions() const { return definitions_; }

  OTF2_StringRef text(const std::string& content) {
    const std::size_t before = texts_.size();
    const OTF2_StringRef ref = texts_.intern(content).index();
    if (texts_.size() > before) OTF2_GlobalDefWriter_WriteString(definitions_, ref, content.c_str());
    return ref;
  }

  /// For the next event, which empties it.
  [[nodiscard]] OTF2_AttributeList* attributes() const { return list_.get(); }

  /// An event has each attribute at most once, so a further value takes a further attribute of the same name.
  void attach(const char* attribute, std::uint64_t number, std::size_t repetition = 0) {
    OTF2_AttributeList_AddUint64(attributes(), define(attribute, OTF2_TYPE_UINT64, repetition), number);
  }
  void attach_text(const char* attribute, const std::string& content) {
    OTF2_AttributeList_AddStringRef(attributes(), define(attribute, OTF2_TYPE_STRING, 0), text(content));
  }

  /// Calls `write(events)`, and returns how many it wrote.
  template <class Write>
  std::uint64_t write_events(OTF2_LocationRef location, const Write& write) {
    OTF2_EvtWriter* const events = need(OTF2_Archive_GetEvtWriter(archive_, location));
    write(events);
    std::uint64_t count = 0;
    OTF2_EvtWriter_GetNumberOfEvents(events, &count);
    OTF2_Archive_CloseEvtWriter(archive_, events);
    // Readers expect a location's own definitions, if only empty ones.
    OTF2_Archive_CloseDefWriter(archive_, need(OTF2_Archive_GetDefWriter(archive_, location)));
    return count;
  }

  void close() {
    OTF2_Archive_CloseEvtFiles(archive_);
    OTF2_Archive_CloseDefFiles(archive_);
    OTF2_Archive_Close(archive_);
  }

 private:
  template <class Handle>
  static Handle* need(Handle* handle) {
    if (handle == nullptr) throw std::runtime_error("libotf2 cannot write there");
    return handle;
  }

  OTF2_AttributeRef define(const char* attribute, OTF2_Type type, std::size_t repetition) {
    const auto [entry, is_new] = attribute_refs_.try_emplace({attribute, repetition}, attribute_refs_.size());
    if (is_new)
      OTF2_GlobalDefWriter_WriteAttribute(definitions_, entry->second, text(attribute), text(""), type);
    return entry->second;
  }

  OTF2_Archive* archive_ = nullptr;
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  std::unique_ptr<OTF2_AttributeList, OTF2_ErrorCode (*)(OTF2_AttributeList*)> list_{
      OTF2_AttributeList_New(), OTF2_AttributeList_Delete};
  Interner texts_;
  std::map<std::pair<std::string_view, std::size_t>, OTF2_AttributeRef> attribute_refs_;
};

}  // namespace hetscope
