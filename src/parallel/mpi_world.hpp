#pragma once

#include <cstdlib>
#include <deque>
#include <map>
#include <memory>

#include "base/system/library.hpp"
#include "parallel/analysis_group.hpp"
#include "vendors/mpi_abi.hpp"

namespace hetscope {

/// MPI_COMM_WORLD, through the launcher's MPI library, which is loaded at run time. MPI ends the job on any
/// error.
class MpiWorld : public AnalysisGroup::Link {
 public:
  /// Initialises MPI. Throws std::runtime_error if its library is not found.
  MpiWorld();
  /// Only once all is received that was sent.
  void finish();

  [[nodiscard]] int rank() const { return ask("MPI_Comm_rank"); }
  [[nodiscard]] int size() const { return ask("MPI_Comm_size"); }
  void send(int peer, const void* data, int bytes) const { send_(data, bytes, byte_, peer, 0, world_); }
  void receive(int peer, void* data, int bytes) const;

  [[nodiscard]] AnalysisGroup group() {
    return {*this, MemberId{static_cast<std::size_t>(rank())}, static_cast<std::uint32_t>(size())};
  }
  void send(MemberId to, std::string bytes) override;
  std::string receive(MemberId from) override;

 private:
  using Word = mpi_abi::Word;

  /// A network's adapter cannot pin the pages of a scratch file, so MPI only gets buffers from malloc.
  using Buffer = std::unique_ptr<char, decltype(&std::free)>;

  /// What is on its way to one peer, the oldest first.
  struct Outbox {
    std::deque<std::string> messages;
    std::size_t posted_bytes = 0;  ///< of the first of those
    std::deque<std::pair<Word, Buffer>> requests;
  };

  explicit MpiWorld(const std::pair<Library, mpi_abi::Abi>& loaded);
  [[nodiscard]] Word handle(mpi_abi::Predefined predefined) const;
  [[nodiscard]] int ask(const char* function) const;
  static Buffer new_buffer(std::size_t size);
  void post_piece(int peer, Outbox& outbox);
  void go_on_sending();
  void await(int peer, Word* status);

  using Send = int(const void*, int, Word, int, int, Word);
  using Isend = int(const void*, int, Word, int, int, Word, Word*);
  using Receive = int(void*, int, Word, int, int, Word, void*);
  using Iprobe = int(int, int, Word, int*, void*);
  using GetCount = int(const void*, Word, int*);
  using Test = int(Word*, int*, void*);
  Library library_;
  Word world_;
  Word byte_;
  Send* send_ = library_.symbol<Send>("MPI_Send");
  Isend* isend_ = library_.symbol<Isend>("MPI_Isend");
  Receive* receive_ = library_.symbol<Receive>("MPI_Recv");
  Iprobe* iprobe_ = library_.symbol<Iprobe>("MPI_Iprobe");
  GetCount* get_count_ = library_.symbol<GetCount>("MPI_Get_count");
  Test* test_ = library_.symbol<Test>("MPI_Test");
  std::map<int, Outbox> outboxes_;
  std::vector<int> busy_peers_;  // whose outboxes are not empty
  Buffer inbox_;
  int spins_ = 64;
};

}  // namespace hetscope
