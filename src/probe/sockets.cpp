#include "probe/sockets.hpp"

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "format/thread_records.hpp"

namespace hetscope::probe {
namespace {

struct Endpoint {
  union {
    sockaddr any;
    sockaddr_un local;
    sockaddr_in v4;
    sockaddr_in6 v6;
  };
  socklen_t length = sizeof local;

  [[nodiscard]] bool has_name() const { return length > sizeof any.sa_family; }
};

/// The two ends of a connection both know it by these numbers.
Channels between(Field own, Field peer) {
  return {format::connection_pipe(mix(mix(0, peer), own)), format::connection_pipe(mix(mix(0, own), peer))};
}

Field hash_of_name(const Endpoint& end) {
  const std::size_t size = std::min<std::size_t>(end.length, sizeof end.local) - sizeof end.any.sa_family;
  Field hash = 0;
  for (const char letter : std::string_view{end.local.sun_path, size})
    hash = mix(hash, static_cast<Field>(letter));
  return hash;
}

/// A client has no name as a rule. Its connection then counts as a pair, which the server notes.
Channels of_local_socket(Field inode, const Endpoint& own, const Endpoint& peer) {
  if (own.has_name() && peer.has_name()) return between(hash_of_name(own), hash_of_name(peer));
  return {format::pipe_into_socket(inode), format::pipe_out_of_socket(inode)};
}

bool stays_on_host(const Endpoint& own, const Endpoint& peer) {
  if (own.any.sa_family == AF_INET6)
    return std::memcmp(&own.v6.sin6_addr, &peer.v6.sin6_addr, sizeof(in6_addr)) == 0;
  return own.any.sa_family == AF_INET &&
         (own.v4.sin_addr.s_addr == peer.v4.sin_addr.s_addr ||
          ntohl(peer.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

/// The port has the same place in both versions of IP.
Field pipe_of_listener(const Endpoint& listener) {
  return between(listener.any.sa_family == AF_UNIX ? hash_of_name(listener) : listener.v4.sin_port, 0)
      .incoming;
}

bool listens(int file) {
  int accepts = 0;
  socklen_t length = sizeof accepts;
  return getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, &accepts, &length) == 0 && accepts != 0;
}

}  // namespace

std::optional<Channels> channels_of_socket(int file, Field inode) {
  Endpoint own{};
  Endpoint peer{};
  if (getsockname(file, &own.any, &own.length) != 0) return std::nullopt;
  if (getpeername(file, &peer.any, &peer.length) != 0)
    return listens(file) ? std::optional{Channels{.incoming = pipe_of_listener(own)}} : std::nullopt;
  if (own.any.sa_family == AF_UNIX) return of_local_socket(inode, own, peer);
  return stays_on_host(own, peer) ? between(own.v4.sin_port, peer.v4.sin_port) : Channels{};
}

Field pipe_to_listener(int file) {
  Endpoint own{};
  Endpoint peer{};
  if (getpeername(file, &peer.any, &peer.length) != 0 || getsockname(file, &own.any, &own.length) != 0)
    return 0;
  return own.any.sa_family == AF_UNIX || stays_on_host(own, peer) ? pipe_of_listener(peer) : 0;
}

Field inode_of_peer(int file, Field inode) {
  Endpoint own{};
  if (getsockname(file, &own.any, &own.length) != 0 || own.any.sa_family != AF_UNIX) return 0;
  const struct {
    nlmsghdr header;
    unix_diag_req body;
  } request{{.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = AF_UNIX,
             .udiag_ino = static_cast<std::uint32_t>(inode),
             .udiag_show = UDIAG_SHOW_PEER,
             .udiag_cookie = {~0U, ~0U}}};
  struct {
    nlmsghdr header;
    unix_diag_msg body;
    nlattr attribute;
    std::uint32_t peer;
  } answer{};
  // Made directly, these calls are neither recorded nor cancellation points.
  const long kernel =
      syscall(SYS_socket, AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
  if (kernel < 0) return 0;
  if (syscall(SYS_write, kernel, &request, sizeof request) > 0)
    syscall(SYS_read, kernel, &answer, sizeof answer);
  syscall(SYS_close, kernel);
  const bool is_known =
      answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.attribute.nla_type == UNIX_DIAG_PEER;
  return is_known ? answer.peer : 0;
}

}  // namespace hetscope::probe
