// Whatever a program does, it must not notice the probe.

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "scenario.h"

OPAQUE static void work(double seconds) {
  burn(seconds);
}

static void sleeps(void) {
  for (int i = 0; i < 200; ++i) {
    errno = 0;
    work(0.001);
    REQUIRE(errno == 0);
    REQUIRE(nanosleep(&(struct timespec){0, 1000000}, NULL) == 0);
    REQUIRE(poll(NULL, 0, 1) == 0);
  }
}

static volatile sig_atomic_t received[NSIG];

static void count_signal(int signal) {
  ++received[signal];
}

static void own_handlers(void) {
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction old;
    if (sigaction(number, &(struct sigaction){.sa_handler = count_signal}, &old) != 0) continue;
    REQUIRE(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    REQUIRE(raise(number) == 0 && received[number] == 1);
  }
  work(0.2);
  for (int number = 1; number < NSIG; ++number) REQUIRE(received[number] <= 1);

  setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
  while (received[SIGPROF] < 5) work(0.01);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);

  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  work(0.2);
}

static void list_files(void) {
  work(0.05);
  DIR* folder = opendir("/proc/self/fd");
  for (struct dirent* entry; (entry = readdir(folder)) != NULL;) puts(entry->d_name);
  for (int file = 3; file < 1024; ++file) close(file);
  work(0.2);
}

static void* outlive_main(void* unused) {
  work(0.2);
  printf("done");  // only a proper exit flushes it
  return unused;
}

static void main_leaves_first(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, outlive_main, NULL);
  pthread_exit(NULL);
}

static void* do_nothing(void* value) {
  return value;
}

static void many_threads(void) {
  for (size_t i = 0; i < 3000; ++i) {
    pthread_t thread;
    void* result = NULL;
    REQUIRE(pthread_create(&thread, NULL, do_nothing, (void*)i) == 0);
    REQUIRE(pthread_join(thread, &result) == 0 && result == (void*)i);
  }
}

static void run_for_two_seconds(void) {
  work(2);
  NO_TAIL_CALL();
}

static void killed(void) {
  run_for_two_seconds();
  raise(SIGKILL);
}

static void crash(void) {
  run_for_two_seconds();
  raise(SIGSEGV);
}

static void exit_with_3(void) {
  puts("out");
  fputs("err\n", stderr);
  exit(3);
}

int main(int argc, char** argv) {
  SCENARIO(sleeps);
  SCENARIO(own_handlers);
  SCENARIO(list_files);
  SCENARIO(main_leaves_first);
  SCENARIO(many_threads);
  SCENARIO(run_for_two_seconds);
  SCENARIO(killed);
  SCENARIO(crash);
  SCENARIO(exit_with_3);
}
