#ifndef WARPHEAT_BUILD_INTERCEPT_PATHS_H
#define WARPHEAT_BUILD_INTERCEPT_PATHS_H

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

namespace warpheat {

inline bool matches(const char *Pattern, const char *Text) {
  return fnmatch(Pattern, Text, FNM_EXTMATCH) == 0;
}

inline bool isNewer(const struct stat &File, const struct stat &Other) {
  return File.st_mtim.tv_sec != Other.st_mtim.tv_sec
             ? File.st_mtim.tv_sec > Other.st_mtim.tv_sec
             : File.st_mtim.tv_nsec > Other.st_mtim.tv_nsec;
}

/// A path that is formatted as by printf.
class PathText {
public:
  template <typename... Values>
  explicit PathText(const char *Format, Values... Arguments) {
    (void)snprintf(Text, sizeof(Text), Format, Arguments...);
  }
  const char *text() const { return Text; }
  operator const char *() const { return Text; }

private:
  char Text[PATH_MAX];
};

} // namespace warpheat

#endif
