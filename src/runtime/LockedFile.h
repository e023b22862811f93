#ifndef WARPHEAT_RUNTIME_LOCKEDFILE_H
#define WARPHEAT_RUNTIME_LOCKEDFILE_H

#include "runtime/FileName.h"

#include <stdio.h>

namespace warpheat::runtime {

/// Tells one run of a program from the next. The same in every shared library
/// of a process, though each has a runtime of its own.
uint64_t processStamp();

/// A file that one process at a time may read, append to or replace.
class LockedFile {
public:
  explicit LockedFile(const FileName &Name) : Name(Name) {}
  LockedFile(const LockedFile &) = delete;
  LockedFile &operator=(const LockedFile &) = delete;
  ~LockedFile();

  /// Makes it if need be, with its folders. Returns null, or why it failed.
  const char *lock();
  /// Without this, a file that was made only to be locked is removed.
  void keep() { Placeholder = false; }

  FILE *stream() const { return File; }
  /// When it was locked.
  size_t size() const { return Size; }

private:
  const FileName &Name;
  FILE *File = nullptr;
  size_t Size = 0;
  bool Placeholder = false;
};

} // namespace warpheat::runtime

#endif
