#ifndef WARPHEAT_RUNTIME_LOCKEDFILE_H
#define WARPHEAT_RUNTIME_LOCKEDFILE_H

#include "runtime/FileName.h"
#include "runtime/Support.h"

namespace warpheat::runtime {

/// A file that one process at a time may read, append to or replace. Calls
/// return null on success, and else the reason for the failure.
class LockedFile {
public:
  explicit LockedFile(const FileName &Name) : Name(Name) {}
  LockedFile(const LockedFile &) = delete;
  LockedFile &operator=(const LockedFile &) = delete;
  ~LockedFile();

  /// Locks the file, and creates it and its folders if necessary.
  const char *lock();
  /// Keeps a file that was created only to be locked. Without this call or a
  /// write, such a file is removed.
  void keep() { Placeholder = false; }

  /// Returns the size that the file had when it was locked.
  size_t size() const { return Size; }
  const char *readStart(char *To, size_t Bytes) const;
  /// Truncates the file to \p Kept bytes, and appends all of \p Added or
  /// nothing.
  const char *append(size_t Kept, const Buffer &Added);
  /// Replaces the contents atomically. No other call may follow.
  const char *replace(const Buffer &Contents);

private:
  const FileName &Name;
  os::NativeFile File = {};
  size_t Size = 0;
  bool Placeholder = false;
};

} // namespace warpheat::runtime

#endif
