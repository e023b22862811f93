// A program may have globals named `read`, `close` or `flock`, which would take
// the C library's place. So the runtime calls nothing whose name is a common
// word.

#include "runtime/System.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Older C libraries have these only in libdl, which a program need not link.
#pragma weak dlopen
#pragma weak dlsym

/// This is not hidden, since gold gives a missing hidden symbol an address.
extern "C" __attribute__((weak)) uint64_t lprofGetLoadModuleSignature();

namespace warpheat::runtime::os {

// NOLINTNEXTLINE(modernize-avoid-variadic-functions)
void printError(const char *Format, ...) {
  va_list Arguments;
  va_start(Arguments, Format);
  (void)vfprintf(stderr, Format, Arguments);
  va_end(Arguments);
}

unsigned processId() { return getpid(); }

/// The kernel's random bytes also seed the stack guard, so only a digest of
/// them leaves the process.
uint64_t processStamp() {
  uint64_t Random[2];
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library's interface.
  memcpy(Random, reinterpret_cast<void *>(getauxval(AT_RANDOM)),
         sizeof(Random));
  return (uint64_t{processId()} << 32) | ((Random[0] * Random[1]) >> 32);
}

bool findHostSignature(uint64_t &Signature) {
  if (lprofGetLoadModuleSignature)
    Signature = lprofGetLoadModuleSignature();
  return lprofGetLoadModuleSignature;
}

void *findInLoaded(const char *Path, const char *Name) {
  void *Library = dlopen ? dlopen(Path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return Library ? dlsym(Library, Name) : nullptr;
}

uint64_t milliseconds() {
  timespec Now = {};
  clock_gettime(CLOCK_MONOTONIC, &Now);
  return (Now.tv_sec * 1000) + (Now.tv_nsec / 1000000);
}

void yieldToOthers() { sched_yield(); }

void hostName(char *Name, unsigned Room) { gethostname(Name, Room); }
void makeFolder(const char *Path) { mkdir(Path, 0777); }
char *absolutePath(const char *Path) { return realpath(Path, nullptr); }
ExitScope exitScope() { return ExitScope::Local; }

void Mutex::reset() { Native = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP; }
bool Mutex::lock() { return pthread_mutex_lock(&Native) != EDEADLK; }
void Mutex::unlock() { pthread_mutex_unlock(&Native); }

void SharedMutex::reset() {
  Native = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}
void SharedMutex::lock() { pthread_rwlock_wrlock(&Native); }
void SharedMutex::lockWithin(uint64_t Milliseconds) {
  timespec End = {};
  clock_gettime(CLOCK_REALTIME, &End);
  const auto Nanoseconds =
      End.tv_nsec + static_cast<time_t>(Milliseconds * 1000000);
  End = {End.tv_sec + (Nanoseconds / 1000000000), Nanoseconds % 1000000000};
  pthread_rwlock_timedwrlock(&Native, &End);
}
void SharedMutex::lockShared() { pthread_rwlock_rdlock(&Native); }
void SharedMutex::unlock() { pthread_rwlock_unlock(&Native); }

} // namespace warpheat::runtime::os
