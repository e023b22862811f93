// What the runtime asks of the operating system. `linux/` and `windows/` each
// define it, and LockedFile and joinProcess too.

#ifndef WARPHEAT_RUNTIME_SYSTEM_H
#define WARPHEAT_RUNTIME_SYSTEM_H

#ifdef _WIN32
#include "runtime/windows/Native.h"
#else
#include "runtime/linux/Native.h"
#endif

#include <stdint.h>

/// One line on standard error, in one write.
#define WARPHEAT_WARN(Format, ...)                                             \
  warpheat::runtime::os::printError("warpheat: " Format "\n" __VA_OPT__(, )    \
                                        __VA_ARGS__)

namespace warpheat::runtime::os {

__attribute__((format(printf, 1, 2))) void printError(const char *Format, ...);

unsigned processId();
/// Tells one run of a program from the next. The same in every shared library
/// of a process, though each has a runtime of its own.
uint64_t processStamp();
void hostName(char *Name, unsigned Room);

/// What LLVM's runtime writes for %m, if host code is instrumented too.
bool findHostSignature(uint64_t &Signature);

/// If it can.
void makeFolder(const char *Path);
/// For the caller to free; or null.
char *absolutePath(const char *Path);

/// Returns null unless the library at \p Path is loaded and has the function. A
/// null path stands for the program and what was loaded with it.
void *findInLoaded(const char *Path, const char *Name);

/// On a clock that only goes forward.
uint64_t milliseconds();
/// Lets other threads run for a moment.
void yieldToOthers();

/// In milliseconds.
constexpr uint64_t UsualPatience = 10000;

/// Asks until \p Condition holds, for \p Patience milliseconds at most.
bool holdsSoon(auto Condition, uint64_t Patience) {
  for (const uint64_t Start = milliseconds(); !Condition(); yieldToOthers())
    if (milliseconds() - Start > Patience)
      return false;
  return true;
}

/// Which runtimes an exit handler can drain.
enum class Ending : uint8_t { Own, All, None };
Ending endingNow();

/// Held by one thread. It starts as zero bytes, or with reset.
class Mutex {
public:
  /// After this, a thread that locks it twice is told.
  void reset();
  /// False if this thread has it already.
  bool lock();
  void unlock();

private:
  NativeMutex Native;
};

/// Held by one thread, or shared. It starts with reset.
class SharedMutex {
public:
  void reset();
  void lock();
  /// Gives up after that time. Only Linux has it.
  void lockWithin(uint64_t Milliseconds);
  void lockShared();
  void unlock();

private:
  NativeSharedMutex Native;
};

} // namespace warpheat::runtime::os

#endif
