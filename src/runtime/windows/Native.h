// On Windows the runtime is linked with whichever C library the program has,
// static or not, Microsoft's or MinGW's. So it is built without any of their
// headers, names no library, and uses only functions that all of them export.

#ifndef WARPHEAT_RUNTIME_WINDOWS_NATIVE_H
#define WARPHEAT_RUNTIME_WINDOWS_NATIVE_H

#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" {
struct FILE;

int *_errno();
#define errno (*_errno())
[[noreturn]] void abort();
int atexit(void (*Handler)());
void *calloc(size_t Count, size_t Size);
int fclose(FILE *File);
FILE *fopen(const char *Path, const char *Mode);
size_t fread(void *To, size_t Size, size_t Count, FILE *File);
void free(void *Memory);
char *getenv(const char *Name);
void *malloc(size_t Size);
int memcmp(const void *Left, const void *Right, size_t Size);
void *memcpy(void *To, const void *From, size_t Size);
void *memset(void *To, int Byte, size_t Size);
void *realloc(void *Memory, size_t Size);
int remove(const char *Path);
char *strchr(const char *Text, int Letter);
int strcmp(const char *Left, const char *Right);
size_t strlen(const char *Text);
int strncmp(const char *Left, const char *Right, size_t Size);
char *strrchr(const char *Text, int Letter);
char *strstr(const char *Text, const char *Part);
unsigned long strtoul(const char *Text, char **End, int Base);
/// The runtime defines this itself, since Microsoft's exists only in headers.
int snprintf(char *To, size_t Room, const char *Format, ...);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

namespace warpheat::runtime::os {

constexpr char NullDevice[] = "NUL";
constexpr bool isSeparator(char Letter) {
  return Letter == '/' || Letter == '\\';
}

struct NativeMutex {
  void *Lock;
  /// The thread that holds the lock exclusively, or zero.
  uint32_t Owner;
};
using NativeSharedMutex = NativeMutex;

/// An open file cannot be replaced, so the lock is a second file.
struct NativeFile {
  void *Contents;
  void *Lock;
};

} // namespace warpheat::runtime::os

#endif
