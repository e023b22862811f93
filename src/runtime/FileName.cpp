#include "runtime/FileName.h"

namespace warpheat::runtime {

void makeParentFolders(FileName Name) {
  for (char *Next = Name.Path + 1; *Next != '\0'; ++Next) {
    if (!os::isSeparator(*Next))
      continue;
    *Next = '\0';
    os::makeFolder(Name.Path);
    *Next = '/';
  }
}

/// Expands the specifier at \p Next, which follows a '%', and advances past it.
/// Returns the expansion's full length, as snprintf does.
static int expandSpecifier(const char *&Next, uint64_t Signature, char *To,
                           size_t Room, bool &Pooled) {
  uint64_t PoolSize = 0;
  for (; *Next >= '0' && *Next <= '9'; ++Next)
    PoolSize = ((PoolSize * 10) + (*Next - '0')) % INT32_MAX;

  switch (*Next == '\0' ? '\0' : *Next++) {
  case 'm':
    Pooled = true;
    return snprintf(To, Room, "%zu_%zu", Signature,
                    PoolSize == 0 ? 0 : os::processId() % PoolSize);
  case 'p':
    return snprintf(To, Room, "%u", os::processId());
  case 'h': {
    char Host[256] = "";
    os::hostName(Host, sizeof(Host) - 1);
    return snprintf(To, Room, "%s", Host);
  }
  case 't': {
    const char *Temporary = getenv("TMPDIR");
    return snprintf(To, Room, "%s/", Temporary ? Temporary : "/tmp");
  }
  default:
    // Like LLVM, drop any other specifier.
    return 0;
  }
}

bool expandPattern(const char *Pattern, const char *Target, uint64_t Signature,
                   FileName &Name) {
  char Expanded[MaxPath] = "";
  Name.Pooled = false;
  int Length = 0;
  for (const char *Next = Pattern; *Next != '\0' && Length < MaxPath;) {
    if (*Next++ == '%')
      Length += expandSpecifier(Next, Signature, Expanded + Length,
                                MaxPath - Length, Name.Pooled);
    else
      Expanded[Length++] = Next[-1];
  }
  if (Length >= MaxPath)
    return false;

  int Base = Length;
  while (Base > 0 && !os::isSeparator(Expanded[Base - 1]))
    --Base;
  return snprintf(Name.Path, sizeof(Name.Path), "%.*s%s%s%s", Base, Expanded,
                  Target, *Target ? "." : "", Expanded + Base) < MaxPath;
}

bool nameBeside(const char *Pattern, uint64_t Signature, const char *Suffix,
                FileName &Name) {
  if (!expandPattern(Pattern, "", Signature, Name))
    return false;
  char *End = strrchr(Name.Path, '.');
  if (!End || strcmp(End, ".profraw") != 0)
    End = strchr(Name.Path, '\0');
  const auto Room = Name.Path + sizeof(Name.Path) - End;
  return snprintf(End, Room, "%s", Suffix) < Room;
}

} // namespace warpheat::runtime
