// A process waits for a known delay in its child, at each kind of local socket.

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "delay.h"

DELAY(before_write)
DELAY(before_polled_send)
DELAY(before_message)
DELAY(before_close)
DELAY(before_named_answer)
DELAY(before_loopback_answer)
DELAY(unawaited)
DELAY(in_client)
DELAY(in_server)

static int ends[2];
static char byte;

static void pair(void) {
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
}

static int listener;
static struct sockaddr_storage address;
static socklen_t length;

/// The system chooses a free name or port.
static int listen_in(sa_family_t family) {
  const struct sockaddr_in loopback = {.sin_family = family, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int own = socket(family, SOCK_STREAM, 0);
  length = sizeof address;
  REQUIRE(bind(own, (const struct sockaddr*)&loopback, family == AF_UNIX ? sizeof family : sizeof loopback) ==
          0);
  REQUIRE(listen(own, 1) == 0 && getsockname(own, (struct sockaddr*)&address, &length) == 0);
  return own;
}

static int connect_to_listener(void) {
  const int own = socket(address.ss_family, SOCK_STREAM, 0);
  REQUIRE(connect(own, (struct sockaddr*)&address, length) == 0);
  return own;
}

static void connect_ends(sa_family_t family) {
  listener = listen_in(family);
  ends[0] = connect_to_listener();
  ends[1] = accept(listener, NULL, NULL);
}

/// The child goes on after it has acted, so only the socket can lead to its delay.
static void start_child(void (*delay)(void), void (*act)(void)) {
  if (fork() != 0) return (void)close(ends[1]);
  delay();
  act();
  unawaited();
  _exit(0);
}

static void write_byte(void) {
  REQUIRE(write(ends[1], &byte, 1) == 1);
}

static void send_byte(void) {
  REQUIRE(send(ends[1], &byte, 1, 0) == 1);
}

static struct iovec part = {&byte, 1};
static struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};

static void send_message(void) {
  REQUIRE(sendmsg(ends[1], &message, 0) == 1);
}

static void close_end(void) {
  close(ends[1]);
}

/// As Python does when it spawns a process. The parent's descriptor is still its socket afterwards.
static void reuse_number_in_vfork(void) {
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  if (vfork() != 0) return;
  close(ends[0]);
  close(open("/dev/null", O_RDONLY));
  _exit(0);
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
}

static void delays(void) {
  pair();
  reuse_number_in_vfork();
  start_child(before_write, write_byte);
  REQUIRE(read(ends[0], &byte, 1) == 1);

  pair();
  start_child(before_polled_send, send_byte);
  for (struct pollfd entry = {ends[0], POLLIN, 0}; entry.revents == 0;) poll(&entry, 1, 30);

  pair();
  start_child(before_message, send_message);
  REQUIRE(recvmsg(ends[0], &message, 0) == 1);

  pair();
  start_child(before_close, close_end);
  REQUIRE(recv(ends[0], &byte, 1, 0) == 0);

  connect_ends(AF_UNIX);
  start_child(before_named_answer, send_byte);
  REQUIRE(recv(ends[0], &byte, 1, 0) == 1);

  connect_ends(AF_INET);
  start_child(before_loopback_answer, send_byte);
  REQUIRE(recvfrom(ends[0], &byte, 1, 0, NULL, NULL) == 1);
  while (wait(NULL) > 0) continue;
}

static int other_end;

static void* write_to_other_connection(void* unused) {
  for (int i = 0; i < 4; ++i) {
    usleep(90000);
    REQUIRE(write(other_end, "x", 1) == 1);
  }
  return unused;
}

static void* answer_and_close(void* unused) {
  printf("%ld", syscall(SYS_gettid));
  usleep(200000);
  send_byte();
  usleep(200000);
  close_end();
  return unused;
}

/// Both lead from this process to one name. It prints the thread that ends its waits.
static void two_connections(void) {
  connect_ends(AF_UNIX);
  connect_to_listener();
  other_end = accept(listener, NULL, NULL);
  pthread_t threads[2];
  REQUIRE(pthread_create(&threads[0], NULL, write_to_other_connection, NULL) == 0);
  REQUIRE(pthread_create(&threads[1], NULL, answer_and_close, NULL) == 0);
  char answer = 0;
  while (recv(ends[0], &answer, 1, 0) == 1) continue;
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}

/// Each request has a connection of its own.
static void serve(void (*await_request)(void)) {
  for (int i = 0; i < 3; ++i) {
    await_request();
    ends[1] = accept(listener, NULL, NULL);
    in_server();
    in_server();
    send_byte();
  }
}

static void ask(void) {
  for (int i = 0; i < 3; ++i) {
    in_client();
    char answer = 0;
    REQUIRE(recv(connect_to_listener(), &answer, 1, 0) == 1);
  }
}

static void await_in_accept(void) {}

static void await_in_poll(void) {
  struct pollfd entry = {listener, POLLIN, 0};
  REQUIRE(poll(&entry, 1, -1) == 1);
}

static void ask_child(sa_family_t family, void (*await_request)(void)) {
  listener = listen_in(family);
  if (fork() == 0) {
    serve(await_request);
    _exit(0);
  }
  ask();
  wait(NULL);
}

static void server(void) {
  ask_child(AF_UNIX, await_in_accept);
}

static void loopback_server(void) {
  ask_child(AF_INET, await_in_poll);
}

/// Nothing records what ends this wait.
static void await_in_epoll(void) {
  const int set = epoll_create1(0);
  struct epoll_event entry = {.events = EPOLLIN};
  REQUIRE(epoll_ctl(set, EPOLL_CTL_ADD, listener, &entry) == 0 && epoll_wait(set, &entry, 1, -1) == 1);
}

static void* serve_events(void* unused) {
  serve(await_in_epoll);
  return unused;
}

static void event_server(void) {
  listener = listen_in(AF_UNIX);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, serve_events, NULL) == 0);
  ask();
}

static void print(long result) {
  printf("%ld %d\n", result, errno);
  errno = EDOM;
}

static void results(void) {
  errno = EDOM;
  print(socketpair(-1, SOCK_STREAM, 0, ends));
  print(accept(-1, NULL, NULL));
  print(connect(-1, NULL, 0));
  pair();
  print(recv(ends[0], &byte, 1, MSG_DONTWAIT));
  print(sendto(ends[1], "ab", 2, 0, NULL, 0));
  print(recv(ends[0], &byte, 1, MSG_PEEK) + byte);
  print(recvmsg(ends[0], &message, 0) + byte);
  print(close(ends[0]));
  print(send(ends[1], &byte, 1, MSG_NOSIGNAL));
  connect_ends(AF_INET);
  print(write(ends[0], "c", 1));
  print(read(ends[1], &byte, 1) + byte);
}

int main(int argc, char** argv) {
  SCENARIO(delays);
  SCENARIO(two_connections);
  SCENARIO(server);
  SCENARIO(loopback_server);
  SCENARIO(event_server);
  SCENARIO(results);
}
