// Prints which functions it finds, by each way of asking. It is built as a program and as a plugin.

#include <dlfcn.h>
#include <stdio.h>

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
#define FUNCTIONS(F) \
  F(MPI_Init)        \
  F(MPI_Isendrecv)   \
  F(MPI_Allreduce_c) F(PMPI_Barrier_init) F(GOMP_parallel) F(omp_set_lock) F(acc_wait) F(clFinish)
#define DECLARE(name) __attribute__((weak)) void name(void);
FUNCTIONS(DECLARE)
#define ADDRESS(name) name,
static void (*volatile const table[])(void) = {FUNCTIONS(ADDRESS)};

static void look_up(void* scope, const char* name) {
  const int is_found = dlsym(scope, name) != NULL;
  printf(" %d%d", is_found, dlerror() != NULL);
}

void plugin_main(void) {
  int index = 0;
#define TEST(name)                                                \
  printf(#name " %d %d", (name) != NULL, table[index++] != NULL); \
  look_up(RTLD_DEFAULT, #name);                                   \
  look_up(RTLD_NEXT, #name);                                      \
  look_up(dlopen(NULL, RTLD_LAZY), #name);                        \
  puts("");
  FUNCTIONS(TEST)
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

int main(void) {
  plugin_main();
}
