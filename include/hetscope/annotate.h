/* Names ranges, marks steps and declares work for hetscope, in C99 and C++11. Copy this file into a project
   freely: it needs no library, and outside `hetscope record` each call is a load and a branch.
   With glibc before 2.34, link with -ldl. Define HETSCOPE_DISABLE to compile all calls away.

   Part of hetscope, under the BSD 3-Clause licence. */

#ifndef HETSCOPE_ANNOTATE_H
#define HETSCOPE_ANNOTATE_H

/* NOLINTBEGIN(modernize-*): it is C too */
#include <stddef.h>
#include <string.h>

/* What the probe is told. The numbers never change. */
enum {
  HETSCOPE_RANGE_BEGIN = 1,
  HETSCOPE_RANGE_END = 2,
  HETSCOPE_STEP_BEGIN = 3,
  HETSCOPE_STEP_END = 4,
  HETSCOPE_DECLARE_WORK = 5,
  HETSCOPE_DECLARE_KERNEL = 6
};

#if defined(__linux__) && defined(__GNUC__) && !defined(HETSCOPE_DISABLE)

#include <dlfcn.h>

#define HETSCOPE_INLINE __attribute__((always_inline, no_instrument_function, unused)) inline

typedef void (*HetscopeProbe)(int what, const char* name, size_t length, double flops, double bytes);

/* A weak symbol would not do: the linker settles those for good in a program that is not
 * position-independent. */
__attribute__((noinline, no_instrument_function, unused)) static void* hetscope_find_probe(void* absent) {
  void* found = dlsym(NULL, "hetscope_annotate"); /* NULL is RTLD_DEFAULT */
  if (found != NULL) return found;
  dlerror();
  return absent;
}

static HETSCOPE_INLINE void hetscope_tell(int what, const char* name, double flops, double bytes) {
  static void* known;                                      /* its own address if there is no probe */
  void* found = __atomic_load_n(&known, __ATOMIC_RELAXED); /* NOLINT(misc-const-correctness): it is stored */
  HetscopeProbe probe = NULL;
  if (__builtin_expect((long)(found == (void*)&known), 1) != 0) return;
  if (found == NULL) {
    found = hetscope_find_probe((void*)&known);
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    if (found == (void*)&known) return;
  }
  memcpy((void*)&probe, (void*)&found, sizeof probe);
  probe(what, name, name != NULL ? strlen(name) : 0, flops, bytes);
  __asm__ volatile(""); /* no tail call: the probe must see the caller */
}

#else

#define HETSCOPE_INLINE inline

static inline void hetscope_tell(int what, const char* name, double flops, double bytes) {
  (void)what, (void)name, (void)flops, (void)bytes;
}

#endif

/* A range is timed exactly, and shows in call paths as a frame. Ranges nest, and end on their own thread.
   The name is copied. */
static HETSCOPE_INLINE void hetscope_range_begin(const char* name) {
  hetscope_tell(HETSCOPE_RANGE_BEGIN, name, 0, 0);
}
static HETSCOPE_INLINE void hetscope_range_end(void) {
  hetscope_tell(HETSCOPE_RANGE_END, NULL, 0, 0);
}

/* The steps of the main loop are the report's steady state. A step's begin also ends the one before. */
static HETSCOPE_INLINE void hetscope_step_begin(void) {
  hetscope_tell(HETSCOPE_STEP_BEGIN, NULL, 0, 0);
}
static HETSCOPE_INLINE void hetscope_step_end(void) {
  hetscope_tell(HETSCOPE_STEP_END, NULL, 0, 0);
}

/* Adds operations and memory traffic to the thread's innermost range, or else to the calling function. */
static HETSCOPE_INLINE void hetscope_declare_work(double flops, double bytes) {
  hetscope_tell(HETSCOPE_DECLARE_WORK, NULL, flops, bytes);
}
/* The same for the next kernel that the thread launches. */
static HETSCOPE_INLINE void hetscope_declare_kernel(double flops, double bytes) {
  hetscope_tell(HETSCOPE_DECLARE_KERNEL, NULL, flops, bytes);
}

#ifdef __cplusplus
namespace hetscope {

/* A range that ends with its scope. */
class Range {
 public:
  HETSCOPE_INLINE explicit Range(const char* name) { hetscope_range_begin(name); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  HETSCOPE_INLINE ~Range() { hetscope_range_end(); }
};

}  // namespace hetscope
#endif

/* NOLINTEND(modernize-*) */
#endif
