// A library to preload. It kills the process just before rename number KILL_AT,
// or fails rename number FULL_AT as a full disk would.

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static int isAt(const char *Variable, long Count) {
  const char *Value = getenv(Variable);
  return Value && strtol(Value, NULL, 10) == Count;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int rename(const char *From, const char *To) {
  static long Count;
  ++Count;
  if (isAt("KILL_AT", Count))
    (void)raise(SIGKILL);
  if (!isAt("FULL_AT", Count))
    return renameat(AT_FDCWD, From, AT_FDCWD, To);
  errno = ENOSPC;
  return -1;
}
