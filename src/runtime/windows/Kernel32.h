// The Windows functions that the runtime calls.

#ifndef WARPHEAT_RUNTIME_WINDOWS_KERNEL32_H
#define WARPHEAT_RUNTIME_WINDOWS_KERNEL32_H

#include <stddef.h>
#include <stdint.h>

namespace warpheat::runtime::os {

enum : uint32_t {
  GenericRead = 0x80000000,
  GenericWrite = 0x40000000,
  ShareAll = 7,
  CreateAlways = 2,
  OpenAlways = 4,
  DeleteOnClose = 0x04000000,
  AccessDenied = 5,
  SharingViolation = 32
};

// NOLINTBEGIN(readability-identifier-naming)
#define IMPORT extern "C" __attribute__((dllimport))
IMPORT void AcquireSRWLockExclusive(void **Lock);
IMPORT void AcquireSRWLockShared(void **Lock);
IMPORT int CloseHandle(void *Handle);
IMPORT int CreateDirectoryA(const char *Path, void *Security);
IMPORT void *CreateFileA(const char *Path, uint32_t Access, uint32_t Share,
                         void *Security, uint32_t Disposition, uint32_t Flags,
                         void *Template);
IMPORT void *CreateFileMappingA(void *File, void *Security, uint32_t Protection,
                                uint32_t SizeHigh, uint32_t Size,
                                const char *Name);
IMPORT uint32_t FormatMessageA(uint32_t Flags, const void *Source,
                               uint32_t Error, uint32_t Language, char *To,
                               uint32_t Room, void *Arguments);
IMPORT int GetComputerNameExA(int Kind, char *Name, uint32_t *Room);
IMPORT void *GetCurrentProcess();
IMPORT uint32_t GetCurrentProcessId();
IMPORT uint32_t GetCurrentThreadId();
IMPORT int GetFileSizeEx(void *File, uint64_t *Size);
IMPORT uint64_t GetTickCount64();
IMPORT int SwitchToThread();
IMPORT uint32_t GetFullPathNameA(const char *Path, uint32_t Room, char *To,
                                 char **Last);
IMPORT uint32_t GetLastError();
IMPORT void *GetModuleHandleA(const char *Name);
IMPORT int GetModuleHandleExA(uint32_t Flags, const void *Name, void **Module);
IMPORT void *GetProcAddress(void *Module, const char *Name);
IMPORT int GetProcessTimes(void *Process, uint64_t *Created, uint64_t *Ended,
                           uint64_t *Kernel, uint64_t *User);
IMPORT void *GetStdHandle(int Kind);
IMPORT void *MapViewOfFile(void *Mapping, uint32_t Access, uint32_t OffsetHigh,
                           uint32_t Offset, size_t Size);
IMPORT int MoveFileExA(const char *From, const char *To, uint32_t Flags);
IMPORT int ReadFile(void *File, void *To, uint32_t Size, uint32_t *Transferred,
                    void *Overlapped);
IMPORT void ReleaseSRWLockExclusive(void **Lock);
IMPORT void ReleaseSRWLockShared(void **Lock);
IMPORT int SetEndOfFile(void *File);
IMPORT int SetFilePointerEx(void *File, uint64_t Offset, uint64_t *New,
                            uint32_t From);
IMPORT void Sleep(uint32_t Milliseconds);
IMPORT int WriteFile(void *File, const void *From, uint32_t Size,
                     uint32_t *Transferred, void *Overlapped);
#undef IMPORT
// NOLINTEND(readability-identifier-naming)

inline void *invalidHandle() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void *>(-1);
}

} // namespace warpheat::runtime::os

#endif
