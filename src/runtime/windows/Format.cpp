// As much of printf as the runtime uses: %c, %s, %.*s, and %d, %u and %x with
// or without z.

#include "runtime/FileName.h"
#include "runtime/windows/Kernel32.h"

#include <stdarg.h>

using namespace warpheat::runtime;

namespace {

struct Output {
  char *To;
  size_t Room;
  size_t Length = 0;

  void put(char Letter) {
    if (++Length < Room)
      To[Length - 1] = Letter;
  }
  void put(const char *Text, size_t Most) {
    for (; *Text != '\0' && Most != 0; ++Text, --Most)
      put(*Text);
  }
  void put(uint64_t Number, unsigned Base) {
    if (Number >= Base)
      put(Number / Base, Base);
    put("0123456789abcdef"[Number % Base]);
  }
};

} // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): there, a list is a pointer.
static size_t format(Output Out, const char *Format, va_list Arguments) {
  for (const char *Next = Format; *Next != '\0'; ++Next) {
    if (*Next != '%') {
      Out.put(*Next);
    } else if (*++Next == 'c') {
      Out.put(static_cast<char>(va_arg(Arguments, int)));
    } else if (*Next == 's') {
      Out.put(va_arg(Arguments, const char *), SIZE_MAX);
    } else if (*Next == '.') {
      const size_t Most = va_arg(Arguments, int);
      Out.put(va_arg(Arguments, const char *), Most);
      Next += 2;
    } else {
      const bool IsWide = *Next == 'z';
      Next += IsWide ? 1 : 0;
      Out.put(IsWide ? va_arg(Arguments, size_t) : va_arg(Arguments, unsigned),
              *Next == 'x' ? 16 : 10);
    }
  }
  if (Out.Room != 0)
    Out.To[Out.Length < Out.Room ? Out.Length : Out.Room - 1] = '\0';
  return Out.Length;
}

// NOLINTBEGIN(modernize-avoid-variadic-functions)
int snprintf(char *To, size_t Room, const char *Format, ...) {
  va_list Arguments;
  va_start(Arguments, Format);
  const size_t Length = format({To, Room}, Format, Arguments);
  va_end(Arguments);
  return static_cast<int>(Length);
}

void os::printError(const char *Format, ...) {
  constexpr int StandardError = -12;
  char Line[2 * MaxPath];
  va_list Arguments;
  va_start(Arguments, Format);
  format({Line, sizeof(Line)}, Format, Arguments);
  va_end(Arguments);
  uint32_t Written = 0;
  WriteFile(GetStdHandle(StandardError), Line, strlen(Line), &Written, nullptr);
}
// NOLINTEND(modernize-avoid-variadic-functions)
