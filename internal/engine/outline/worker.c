// A worker is this program started again with LONCA_PARSER set. It serves its
// parent from here, before the Go runtime is up: so it starts in a millisecond,
// and its limits bind the parser alone.
//
// A request is four 32-bit numbers (grammar, length, and the megabytes and
// milliseconds it may take) and the source. The answer is the number of nodes
// and the flat tree. On any trouble the worker ends, and how it ends says whose
// fault that was: see diedOfSource.

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "../symbols/syntax/flatten.h"

enum { OUT_OF_MEMORY = 1 };

static bool receive(void *to, size_t size) {
  for (ssize_t n; size > 0; to = (char *)to + n, size -= n) {
    if ((n = read(STDIN_FILENO, to, size)) <= 0) return false;
  }
  return true;
}

static bool answer(const void *from, size_t size) {
  for (ssize_t n; size > 0; from = (const char *)from + n, size -= n) {
    if ((n = write(STDOUT_FILENO, from, size)) <= 0) return false;
  }
  return true;
}

// limit counts CPU time, not the clock's, so that a busy machine exhausts nothing.
static void limit(uint32_t megabytes, uint32_t milliseconds) {
  struct rlimit memory;
  getrlimit(RLIMIT_AS, &memory);
  rlim_t wanted = (rlim_t)megabytes << 20;
  memory.rlim_cur = wanted < memory.rlim_max ? wanted : memory.rlim_max;
  setrlimit(RLIMIT_AS, &memory);
  struct itimerval timer = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
  setitimer(ITIMER_PROF, &timer, NULL);
}

static bool serve(void) {
  struct { uint32_t grammar, length, megabytes, milliseconds; } request;
  if (!receive(&request, sizeof request)) return false;
  limit(request.megabytes, request.milliseconds);
  char *source = malloc(request.length + 1);
  if (!source) _exit(OUT_OF_MEMORY);
  if (!receive(source, request.length)) return false;
  FlatNode *nodes = lonca_flatten(request.grammar, source, request.length);
  if (!nodes) _exit(OUT_OF_MEMORY);
  bool answered = answer(&nodes->size, sizeof nodes->size) && answer(nodes, nodes->size * sizeof *nodes);
  free(nodes);
  free(source);
  return answered;
}

__attribute__((constructor)) static void work(void) {
  if (!getenv("LONCA_PARSER")) return;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  signal(SIGPROF, SIG_DFL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#ifdef __GLIBC__
  // Keep freed memory for the next file, instead of faulting it in again.
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
  while (serve()) {
  }
  _exit(0);
}
