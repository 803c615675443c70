#pragma once

#include <optional>

#include "probe/system/system.hpp"

namespace hetscope::probe {

/// A socket is two pipes. The process at its other end finds the same numbers, swapped; for a pair, the
/// importer joins them.
struct Channels {
  Field incoming = 0;
  Field outgoing = 0;
};

/// Zeros if it leads to another host, and nothing while it neither is connected nor listens. A listener's
/// connections come in through a pipe too. It may change errno.
std::optional<Channels> channels_of_socket(int file, Field inode);

/// The incoming pipe of the listener that this socket has connected to; zero if that is on another host.
Field pipe_to_listener(int file);

/// Of the other end of a Unix socket; zero if that is closed, or the system does not tell. It may change
/// errno.
Field inode_of_peer(int file, Field inode);

}  // namespace hetscope::probe
