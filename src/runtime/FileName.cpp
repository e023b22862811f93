#include "runtime/FileName.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace warpheat::runtime {

/// Writes what the specifier after a '%' stands for; returns its last letter.
static const char *expandSpecifier(const char *Specifier, uint64_t Signature,
                                   FILE *Out, bool &Pooled) {
  long PoolSize = 0;
  for (; *Specifier >= '0' && *Specifier <= '9'; ++Specifier)
    PoolSize = ((PoolSize * 10) + (*Specifier - '0')) % INT_MAX;

  if (*Specifier == 'm') {
    Pooled = true;
    (void)fprintf(Out, "%" PRIu64 "_%ld", Signature,
                  PoolSize == 0 ? 0 : getpid() % PoolSize);
  } else if (*Specifier == 'p') {
    (void)fprintf(Out, "%d", getpid());
  } else if (*Specifier == 'h') {
    char Host[HOST_NAME_MAX + 1] = "";
    gethostname(Host, HOST_NAME_MAX);
    (void)fputs(Host, Out);
  } else if (*Specifier == 't') {
    const char *Temporary = getenv("TMPDIR");
    (void)fprintf(Out, "%s/", Temporary ? Temporary : "/tmp");
  }
  // Like LLVM, drop any other specifier.
  return *Specifier == '\0' ? Specifier - 1 : Specifier;
}

bool expandPattern(const char *Pattern, const char *Target, uint64_t Signature,
                   FileName &Name) {
  char *Expanded = nullptr;
  size_t Length = 0;
  FILE *Out = open_memstream(&Expanded, &Length);
  if (!Out)
    return false;
  Name.Pooled = false;
  for (const char *Next = Pattern; *Next != '\0'; ++Next) {
    if (*Next == '%')
      Next = expandSpecifier(Next + 1, Signature, Out, Name.Pooled);
    else
      (void)fputc(*Next, Out);
  }

  bool Fits = false;
  if (fclose(Out) == 0) {
    const char *Slash = strrchr(Expanded, '/');
    const char *Base = Slash ? Slash + 1 : Expanded;
    Fits = snprintf(Name.Path, sizeof(Name.Path), "%.*s%s%s%s",
                    static_cast<int>(Base - Expanded), Expanded, Target,
                    *Target ? "." : "", Base) < PATH_MAX;
  }
  free(Expanded);
  return Fits;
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
