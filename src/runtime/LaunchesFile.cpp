// The file has a line of JSON for each class of launches, so that adding to it
// needs no parser. docs/formats.md describes a line.

#include "runtime/LaunchesFile.h"

#include "runtime/Kernels.h"
#include "runtime/LaunchFacts.h"
#include "runtime/LockedFile.h"
#include "runtime/Support.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

namespace warpheat::runtime {

static void printNames(FILE *Out, const char *Key, uint64_t Fields,
                       const abi::Kernel &Of) {
  if (Fields == 0)
    return;
  (void)fprintf(Out, R"(,"%s":[)", Key);
  for (; Fields != 0; Fields &= Fields - 1)
    (void)fprintf(Out, R"("%s"%c)",
                  abi::FieldName(Of.Fields[__builtin_ctzll(Fields)]).Text,
                  Fields & (Fields - 1) ? ',' : ']');
}

/// PTX allows no character in a symbol that JSON would escape.
static void printClass(FILE *Out, const abi::Kernel &Of,
                       const LaunchClass &Class) {
  (void)fprintf(Out,
                R"("kernel":"%s","launches":%)" PRIu64 R"(,"threads":%)" PRIu64
                R"(,"fields":{)",
                Of.Symbol, Class.Launches, Class.Threads);
  for (unsigned I = 0; I < Of.NumFields; ++I) {
    const FieldFacts &Field = Class.Fields[I];
    (void)fprintf(Out,
                  R"(%s"%s":{"min":%)" PRId64 R"(,"max":%)" PRId64
                  R"(,"multiple":%d%s)",
                  I == 0 ? "" : ",", abi::FieldName(Of.Fields[I]).Text,
                  Field.Min, Field.Max, 1 << __builtin_ctz(Field.LowBits | 16),
                  Field.Loose ? R"(,"loose":true)" : "");
    printNames(Out, "shares", Field.Shares, Of);
    printNames(Out, "follows", Field.Follows, Of);
    (void)fputc('}', Out);
  }
  (void)fputs("}}\n", Out);
}

static void printAll(FILE *Out, const char *LineStart) {
  for (abi::Kernel *Next = nextKernel(); Next; Next = nextKernel(Next)) {
    KernelFacts *Facts = takeFacts(*Next);
    for (unsigned I = 0; Facts && I < Facts->NumClasses; ++I) {
      (void)fputs(LineStart, Out);
      printClass(Out, *Next, Facts->Classes[I]);
    }
    free(Facts);
  }
}

/// As with raw files, an earlier run's lines stay only under a pooled name.
static const char *append(const FileName &Name, const char *LineStart,
                          const char *Text, size_t Size) {
  LockedFile File(Name);
  if (const char *Failure = File.lock())
    return Failure;
  const int Descriptor = fileno(File.stream());
  char First[128] = "";
  const bool Keeps =
      Name.Pooled || (pread(Descriptor, First, strlen(LineStart), 0) > 0 &&
                      strcmp(First, LineStart) == 0);
  const auto Kept = static_cast<off_t>(Keeps ? File.size() : 0);
  errno = ENOSPC;
  if (ftruncate(Descriptor, Kept) == 0 &&
      pwrite(Descriptor, Text, Size, Kept) == static_cast<ssize_t>(Size)) {
    File.keep();
    return nullptr;
  }
  const char *Failure = strerror(errno);
  return ftruncate(Descriptor, Kept) == 0 ? Failure : strerror(errno);
}

void forgetLaunchFacts() {
  for (abi::Kernel *Next = nextKernel(); Next; Next = nextKernel(Next))
    free(takeFacts(*Next));
}

void saveLaunchFacts(const char *Pattern, uint64_t Signature) {
  char LineStart[64];
  (void)snprintf(LineStart, sizeof(LineStart),
                 R"({"version":%u,"process":"%)" PRIx64 R"(",)",
                 abi::LaunchesVersion, processStamp());
  char *Text = nullptr;
  size_t Size = 0;
  FILE *Out = open_memstream(&Text, &Size);
  if (Out)
    printAll(Out, LineStart);

  FileName Name = {};
  if (!Out || fclose(Out) != 0) {
    WARPHEAT_WARN("launch facts were lost: out of host memory");
  } else if (Size != 0) {
    if (const char *Failure =
            nameBeside(Pattern, Signature, abi::LaunchesSuffix, Name)
                ? append(Name, LineStart, Text, Size)
                : strerror(ENAMETOOLONG))
      WARPHEAT_WARN("launch facts were lost: cannot write %s: %s", Name.Path,
                    Failure);
  }
  free(Text);
}

} // namespace warpheat::runtime
