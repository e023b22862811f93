// What the runtime needs from the operating system. `linux/` and `windows/`
// each implement this, as well as LockedFile and joinProcess.

#ifndef WARPHEAT_RUNTIME_SYSTEM_H
#define WARPHEAT_RUNTIME_SYSTEM_H

#ifdef _WIN32
#include "runtime/windows/Native.h"
#else
#include "runtime/linux/Native.h"
#endif

#include <stdint.h>

/// Prints one line to standard error, in one write.
#define WARPHEAT_WARN(Format, ...)                                             \
  warpheat::runtime::os::printError("warpheat: " Format "\n" __VA_OPT__(, )    \
                                        __VA_ARGS__)

namespace warpheat::runtime::os {

__attribute__((format(printf, 1, 2))) void printError(const char *Format, ...);

unsigned processId();
/// Returns a number that distinguishes one run of a program from the next. It
/// is the same in every shared library of a process, though each has its own
/// runtime.
uint64_t processStamp();
void hostName(char *Name, unsigned Room);

/// Gets the value that LLVM's runtime uses for %m. Returns false unless host
/// code is instrumented too.
bool findHostSignature(uint64_t &Signature);

/// Creates a folder, and ignores failure.
void makeFolder(const char *Path);
/// Returns a string for the caller to free, or null.
char *absolutePath(const char *Path);

/// Returns null unless the library at \p Path is loaded and has the function. A
/// null path stands for the program and what was loaded with it.
void *findInLoaded(const char *Path, const char *Name);

/// Returns the time on a monotonic clock.
uint64_t milliseconds();
/// Lets other threads run for a moment.
void yieldToOthers();

/// The usual time to wait for kernels, in milliseconds.
constexpr uint64_t DefaultTimeout = 10000;

/// Polls until \p Condition holds. Returns false if it still does not after
/// \p Timeout milliseconds.
bool pollUntil(auto Condition, uint64_t Timeout) {
  for (const uint64_t Start = milliseconds(); !Condition(); yieldToOthers())
    if (milliseconds() - Start > Timeout)
      return false;
  return true;
}

/// Which runtimes an exit handler can drain: only its own, all, or none.
enum class ExitScope : uint8_t { Local, All, None };
ExitScope exitScope();

/// A mutex that is initialized by zero bytes, or by reset.
class Mutex {
public:
  /// Initializes the mutex so that lock detects a thread that locks it twice.
  void reset();
  /// Returns false if this thread holds the mutex already.
  bool lock();
  void unlock();

private:
  NativeMutex Native;
};

/// A reader-writer lock, which reset must initialize.
class SharedMutex {
public:
  void reset();
  void lock();
  /// Locks exclusively, but gives up after that time. Only Linux has this.
  void lockWithin(uint64_t Milliseconds);
  void lockShared();
  void unlock();

private:
  NativeSharedMutex Native;
};

} // namespace warpheat::runtime::os

#endif
