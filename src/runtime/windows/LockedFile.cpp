#include "runtime/LockedFile.h"

#include "runtime/windows/Kernel32.h"

namespace warpheat::runtime {

using namespace os;

/// Callers hold the process's lock.
static const char *describeError() {
  constexpr uint32_t FromSystemOnOneLine = 0x12ff;
  static char Text[256];
  return FormatMessageA(FromSystemOnOneLine, nullptr, GetLastError(), 0, Text,
                        sizeof(Text), nullptr)
             ? Text
             : "Windows gives no reason";
}

static void *openFile(const char *Path, uint32_t Share, uint32_t Disposition,
                      uint32_t Flags = 0) {
  void *Opened = CreateFileA(Path, GenericRead | GenericWrite, Share, nullptr,
                             Disposition, Flags, nullptr);
  return Opened == invalidHandle() ? nullptr : Opened;
}

/// \p Move is ReadFile or WriteFile, whose sizes have only 32 bits.
template <typename Function>
static bool transfer(Function Move, void *File, size_t Offset, char *Bytes,
                     size_t Size) {
  if (!SetFilePointerEx(File, Offset, nullptr, 0))
    return false;
  for (uint32_t Transferred = 0; Size != 0;
       Bytes += Transferred, Size -= Transferred)
    if (!Move(File, Bytes, Size < INT32_MAX ? Size : INT32_MAX, &Transferred,
              nullptr) ||
        Transferred == 0)
      return false;
  return true;
}

LockedFile::~LockedFile() {
  if (File.Contents)
    CloseHandle(File.Contents);
  if (Placeholder)
    (void)remove(Name.Path);
  if (File.Lock)
    CloseHandle(File.Lock);
}

const char *LockedFile::lock() {
  makeParentFolders(Name);
  const SuffixedName Lock(Name, ".lock");
  // Access is also denied briefly while the last holder's lock file is deleted.
  constexpr unsigned MostDenials = 100;
  for (unsigned Denials = 0;; Sleep(5)) {
    File.Lock = openFile(Lock.Path, 0, OpenAlways, DeleteOnClose);
    if (File.Lock)
      break;
    const uint32_t Cause = GetLastError();
    Denials = Cause == AccessDenied ? Denials + 1 : 0;
    if (Cause != SharingViolation && (Denials == 0 || Denials > MostDenials))
      return describeError();
  }
  File.Contents = openFile(Name.Path, ShareAll, OpenAlways);
  if (!File.Contents || !GetFileSizeEx(File.Contents, &Size))
    return describeError();
  Placeholder = Size == 0;
  return nullptr;
}

const char *LockedFile::readStart(char *To, size_t Bytes) const {
  return transfer(ReadFile, File.Contents, 0, To, Bytes) ? nullptr
                                                         : describeError();
}

const char *LockedFile::append(size_t Kept, const Buffer &Added) {
  if (transfer(WriteFile, File.Contents, Kept, Added.at(), Added.size()) &&
      SetEndOfFile(File.Contents)) {
    keep();
    return nullptr;
  }
  const char *Failure = describeError();
  if (SetFilePointerEx(File.Contents, Kept, nullptr, 0))
    SetEndOfFile(File.Contents);
  return Failure;
}

const char *LockedFile::replace(const Buffer &Contents) {
  constexpr uint32_t ReplaceExisting = 1;
  const SuffixedName Staged(Name, ".new");
  void *Out = openFile(Staged.Path, 0, CreateAlways);
  if (!Out)
    return describeError();
  const char *Failure =
      transfer(WriteFile, Out, 0, Contents.at(), Contents.size())
          ? nullptr
          : describeError();
  CloseHandle(Out);
  CloseHandle(File.Contents);
  File.Contents = nullptr;
  if (!Failure && !MoveFileExA(Staged.Path, Name.Path, ReplaceExisting))
    Failure = describeError();
  if (Failure)
    (void)remove(Staged.Path);
  else
    keep();
  return Failure;
}

} // namespace warpheat::runtime
