#pragma once

#include <atomic>
#include <thread>

#include "delay.h"

DELAY(unawaited)

/// Runs `other` on a thread, and `wait` from when that has called `ready`. The thread is not joined before
/// the program ends, so only the wait can lead to it.
template <class Other, class Wait>
void meet(Other other, Wait wait) {
  std::atomic<bool> is_ready = false;
  std::thread{[&is_ready, other] {
    other([&] { is_ready = true; });
    for (;;) unawaited();
  }}.detach();
  while (!is_ready) std::this_thread::yield();
  wait();
}

template <class Wake, class Wait>
void wait_for(void (*delay)(), Wake wake, Wait wait) {
  meet(
      [=](auto ready) {
        ready();
        delay();
        wake();
      },
      wait);
}
