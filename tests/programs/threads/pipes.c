// A process waits for a known delay in its child, at a pipe or for its end.

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <wchar.h>

#include "delay.h"

DELAY(before_write)
DELAY(before_polled_write)
DELAY(before_selected_write)
DELAY(before_flush)
DELAY(before_close)
DELAY(before_read)
DELAY(before_last_print)
DELAY(before_exit)
DELAY(before_command_ends)
DELAY(in_system)
DELAY(unawaited)

static int ends[2];
static char data[1 << 18];  // more than a pipe holds

/// The child goes on after it has acted, so only the pipe can lead to its delay.
static void start_child(void (*delay)(void), void (*act)(void)) {
  REQUIRE(pipe(ends) == 0);
  if (fork() != 0) return;
  delay();
  act();
  unawaited();
  _exit(0);
}

static void write_byte(void) {
  REQUIRE(write(ends[1], data, 1) == 1);
}

static void read_byte(void) {
  REQUIRE(read(ends[0], data, 1) == 1);
}

static void print_line(void) {
  FILE* stream = fdopen(ends[1], "w");
  REQUIRE(fprintf(stream, "%d\n", 7) > 0 && fflush(stream) == 0);
}

static void close_end(void) {
  close(ends[1]);
}

static void read_all(void) {
  for (size_t got = 0; got < sizeof data;) got += (size_t)read(ends[0], data, sizeof data);
}

static void wait_at_pipes(void) {
  start_child(before_write, write_byte);
  read_byte();

  start_child(before_polled_write, write_byte);
  for (struct pollfd entry = {ends[0], POLLIN, 0}; entry.revents == 0;) poll(&entry, 1, 30);

  start_child(before_selected_write, write_byte);
  fd_set readable;
  FD_ZERO(&readable);
  FD_SET(ends[0], &readable);
  REQUIRE(select(ends[0] + 1, &readable, NULL, NULL, NULL) == 1);

  start_child(before_flush, print_line);
  REQUIRE(fgets(data, sizeof data, fdopen(ends[0], "r")) && data[0] == '7');

  start_child(before_close, close_end);
  close_end();
  REQUIRE(read(ends[0], data, 1) == 0);

  start_child(before_read, read_all);
  REQUIRE(write(ends[1], data, sizeof data) == sizeof data);
}

static void prints(void) {
  before_last_print();
  puts("done");
}

// NOLINTBEGIN(bugprone-command-processor,cert-env33-c)
static void delays(void) {
  wait_at_pipes();

  FILE* output = popen("pipes prints", "r");
  REQUIRE(fgets(data, sizeof data, output) && strcmp(data, "done\n") == 0 && pclose(output) == 0);
  REQUIRE(pclose(popen("pipes before_command_ends", "w")) == 0);
  REQUIRE(system("pipes in_system") == 0);

  const pid_t child = fork();
  if (child == 0) before_exit(), _exit(0);
  REQUIRE(waitpid(child, NULL, 0) == child);
}

static void starts_helpers(void) {
  for (int i = 0; i < 8; ++i) {
    FILE* output = popen("sleep 0.01; echo", "r");
    REQUIRE(getc(output) == '\n' && pclose(output) == 0);
  }
  burn(0.2);
}

OPAQUE static void read_input(void) {
  REQUIRE(getchar() == 'x');
}

OPAQUE static void doze_in_poll(void) {
  REQUIRE(pipe(ends) == 0);
  struct pollfd entry = {ends[0], POLLIN, 0};
  REQUIRE(poll(&entry, 1, 200) == 0);
}

/// Its input comes from outside the recording, and a child that has no part in that ends meanwhile.
static void alone(void) {
  if (fork() == 0) unawaited(), _exit(0);
  read_input();
  doze_in_poll();
}

static void print(long result) {
  printf("%ld %d\n", result, errno);
  errno = EDOM;
}

static void* read_for_ever(void* stream) {
  if (stream != NULL) getc(stream);
  read_byte();
  return NULL;
}

static void cancel_reader(FILE* stream) {
  pthread_t thread;
  pthread_create(&thread, NULL, read_for_ever, stream);
  usleep(10000);
  pthread_cancel(thread);
  void* result = NULL;
  REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

static void results(void) {
  signal(SIGPIPE, SIG_IGN);
  errno = EDOM;
  print(read(-1, data, 1));
  print(close(-1));
  print(dup(-1));
  print(wait(NULL));
  print(pipe(ends));
  print(ends[0] + ends[1]);
  cancel_reader(NULL);
  cancel_reader(fdopen(ends[0], "r"));
  print(fcntl(ends[0], F_SETFL, O_NONBLOCK));
  print(read(ends[0], data, 1));
  print(poll(NULL, 0, 1));
  print(close(ends[0]));
  print(write(ends[1], data, 1));
  print(close(ends[1]));

  FILE* file = fopen("text", "w+");
  print(fwprintf(file, L"%d wide", 12));
  rewind(file);
  print((long)fgetwc(file));
  print(fclose(file));
  FILE* output = popen("echo 5; exit 3", "r");
  print(getc(output));
  print(pclose(output));
  print(system("exit 4"));

  const pid_t child = fork();
  if (child == 0) _exit(6);
  siginfo_t info;
  print(waitid(P_PID, (id_t)child, &info, WEXITED));
  print(info.si_status);
  fflush(stdout);
  print(system("awk '/libc.so/ { print $2 }' /proc/$PPID/maps"));  // its tables are read-only again
}
// NOLINTEND(bugprone-command-processor,cert-env33-c)

int main(int argc, char** argv) {
  SCENARIO(delays);
  SCENARIO(prints);
  SCENARIO(before_command_ends);
  SCENARIO(in_system);
  SCENARIO(starts_helpers);
  SCENARIO(alone);
  SCENARIO(results);
}
