#include "probe/hooks/sleeps.hpp"

#include "probe/system/libc.hpp"

namespace hetscope::probe {
extern "C" {

int nanosleep(const timespec* time, timespec* rest) {
  return time_sleep([=] { return libc().nanosleep(time, rest); });
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* rest) {
  return time_sleep([=] { return libc().clock_nanosleep(clock, flags, time, rest); });
}

int thrd_sleep(const timespec* time, timespec* rest) {
  return time_sleep([=] { return libc().thrd_sleep(time, rest); });
}

int usleep(useconds_t time) {
  return time_sleep([=] { return libc().usleep(time); });
}

unsigned sleep(unsigned time) {
  return time_sleep([=] { return libc().sleep(time); });
}

}  // extern "C"
}  // namespace hetscope::probe
