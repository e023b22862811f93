#ifndef WARPHEAT_LAUNCHER_INTERCEPT_STRINGS_H
#define WARPHEAT_LAUNCHER_INTERCEPT_STRINGS_H

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

namespace warpheat {

inline bool matches(const char *Pattern, const char *Text) {
  return fnmatch(Pattern, Text, FNM_EXTMATCH) == 0;
}

/// A path, made as printf would make it.
class PathText {
public:
  template <typename... Values>
  explicit PathText(const char *Format, Values... Arguments) {
    (void)snprintf(Text, sizeof(Text), Format, Arguments...);
  }
  operator const char *() const { return Text; }

private:
  char Text[PATH_MAX];
};

} // namespace warpheat

#endif
