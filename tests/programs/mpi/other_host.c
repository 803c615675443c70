// Preloaded, it makes a process believe that it is on another host, whose clocks are ahead and run 5% fast.

#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static const long long second = 1000000000;

static long long true_time(clockid_t clock) {
  struct timespec time = {0, 0};
  syscall(SYS_clock_gettime, clock, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME)
    return (int)syscall(SYS_clock_gettime, clock, time);
  static long long start;
  if (start == 0) start = true_time(CLOCK_MONOTONIC);
  // The kernel reads deadlines by the true monotonic clock, so that one must not be far off.
  const long long skew = clock == CLOCK_MONOTONIC ? second / 20 : 30 * second;
  const long long told = true_time(clock) + skew + ((true_time(CLOCK_MONOTONIC) - start) / 20);
  *time = (struct timespec){told / second, told % second};
  return 0;
}

int uname(struct utsname* system) {
  const int result = (int)syscall(SYS_uname, system);
  strcpy(system->nodename, "elsewhere");
  return result;
}
