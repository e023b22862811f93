#ifndef WARPHEAT_RUNTIME_LOCKEDFILE_H
#define WARPHEAT_RUNTIME_LOCKEDFILE_H

#include "runtime/FileName.h"
#include "runtime/Support.h"

namespace warpheat::runtime {

/// A file that one process at a time may read, append to or replace. Calls
/// return null, or why they failed.
class LockedFile {
public:
  explicit LockedFile(const FileName &Name) : Name(Name) {}
  LockedFile(const LockedFile &) = delete;
  LockedFile &operator=(const LockedFile &) = delete;
  ~LockedFile();

  /// Makes it if need be, with its folders.
  const char *lock();
  /// Without this or a write, a file that was made to be locked is removed.
  void keep() { Placeholder = false; }

  /// When it was locked.
  size_t size() const { return Size; }
  const char *readStart(char *To, size_t Bytes) const;
  /// Puts \p Added after its first \p Kept bytes, or else nothing.
  const char *append(size_t Kept, const Buffer &Added);
  /// All at once, or not at all. Nothing else may follow.
  const char *replace(const Buffer &Contents);

private:
  const FileName &Name;
  os::NativeFile File = {};
  size_t Size = 0;
  bool Placeholder = false;
};

} // namespace warpheat::runtime

#endif
