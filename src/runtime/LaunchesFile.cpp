// The file has a line of JSON for each class of launches, so that adding to it
// needs no parser. docs/formats.md describes a line.

#include "runtime/LaunchesFile.h"

#include "runtime/Kernels.h"
#include "runtime/LaunchFacts.h"
#include "runtime/LockedFile.h"
#include "runtime/Support.h"

namespace warpheat::runtime {

namespace {

/// A text buffer. With 10,000 kernels, printf would take most of the drain's
/// time.
class Text {
public:
  Text &operator<<(const char *Part) {
    size_t At = Used;
    for (; *Part; ++Part) {
      if (At == sizeof(Pending)) {
        Used = At;
        flush();
        At = 0;
      }
      Pending[At++] = *Part;
    }
    Used = At;
    return *this;
  }
  Text &operator<<(uint64_t Number) {
    char Digits[21] = {};
    char *First = Digits + sizeof(Digits) - 1;
    do
      *--First = static_cast<char>('0' + (Number % 10));
    while ((Number /= 10) != 0);
    return *this << First;
  }
  Text &operator<<(int64_t Number) {
    const auto Bits = static_cast<uint64_t>(Number);
    return Number < 0 ? *this << "-" << -Bits : *this << Bits;
  }
  /// Appends a field's name. Names are cached, since most kernels have the same
  /// few fields.
  Text &operator<<(abi::Field Field) {
    CachedName &Cached =
        Recent[((Field.Argument * 7U) + (Field.Offset / 4)) % abi::MaxFields];
    if (memcmp(&Cached.Key, &Field, sizeof(Field)) != 0) {
      Cached.Key = Field;
      memcpy(Cached.Name, abi::FieldName(Field).Text, sizeof(Cached.Name));
    }
    return *this << "\"" << Cached.Name << "\"";
  }

  void flush() {
    if (char *Room = Bytes.grow(Used))
      memcpy(Room, Pending, Used);
    else
      IsComplete = false;
    Used = 0;
  }

  Buffer Bytes;
  bool IsComplete = true;

private:
  struct CachedName {
    abi::Field Key;
    char Name[sizeof(abi::FieldName)];
  };

  char Pending[4096] = {};
  size_t Used = 0;
  CachedName Recent[abi::MaxFields] = {};
};

} // namespace

static void printNames(Text &Out, const char *Key, uint64_t Fields,
                       const abi::Kernel &Kernel) {
  if (Fields != 0)
    Out << R"(,")" << Key << R"(":[)";
  for (; Fields != 0; Fields &= Fields - 1)
    Out << Kernel.Fields[__builtin_ctzll(Fields)]
        << (Fields & (Fields - 1) ? "," : "]");
}

/// A symbol has no character that JSON would escape.
static void printClass(Text &Out, const abi::Kernel &Kernel,
                       const LaunchClass &Class) {
  Out << R"("kernel":")" << Kernel.Symbol << R"(","launches":)"
      << Class.Launches << R"(,"threads":)" << Class.Threads
      << R"(,"fields":{)";
  for (unsigned I = 0; I < Kernel.NumFields; ++I) {
    const FieldFacts &Field = Class.Fields[I];
    Out << (I == 0 ? "" : ",") << Kernel.Fields[I] << R"(:{"min":)" << Field.Min
        << R"(,"max":)" << Field.Max << R"(,"multiple":)"
        << (uint64_t{1} << __builtin_ctz(Field.LowBits | 16))
        << (Field.Loose ? R"(,"loose":true)" : "");
    printNames(Out, "shares", Field.Shares, Kernel);
    printNames(Out, "follows", Field.Follows, Kernel);
    Out << "}";
  }
  Out << "}}\n";
}

static void printAll(Text &Out, const char *LineStart) {
  for (abi::Kernel *Next = nextKernel(); Next; Next = nextKernel(Next)) {
    KernelFacts *Facts = takeFacts(*Next);
    for (unsigned I = 0; Facts && I < Facts->NumClasses; ++I)
      printClass(Out << LineStart, *Next, Facts->Classes[I]);
    free(Facts);
  }
}

/// As with raw files, an earlier run's lines stay only under a pooled name.
static const char *append(const FileName &Name, const char *LineStart,
                          const Buffer &Lines) {
  LockedFile File(Name);
  if (const char *Failure = File.lock())
    return Failure;
  char First[128] = "";
  const size_t Length = strlen(LineStart);
  const bool Keeps =
      Name.Pooled || (File.size() >= Length && !File.readStart(First, Length) &&
                      strcmp(First, LineStart) == 0);
  return File.append(Keeps ? File.size() : 0, Lines);
}

void forgetLaunchFacts() {
  for (abi::Kernel *Next = nextKernel(); Next; Next = nextKernel(Next))
    free(takeFacts(*Next));
}

void saveLaunchFacts(const char *Pattern, uint64_t Signature) {
  char LineStart[64];
  (void)snprintf(LineStart, sizeof(LineStart),
                 R"({"version":%u,"process":"%zx",)", abi::LaunchesVersion,
                 os::processStamp());
  Text Out;
  printAll(Out, LineStart);
  Out.flush();

  FileName Name = {};
  if (!Out.IsComplete) {
    WARPHEAT_WARN("launch facts were lost: out of host memory");
  } else if (Out.Bytes.size() != 0) {
    if (const char *Failure =
            nameBeside(Pattern, Signature, abi::LaunchesSuffix, Name)
                ? append(Name, LineStart, Out.Bytes)
                : "the name is too long")
      WARPHEAT_WARN("launch facts were lost: cannot write %s: %s", Name.Path,
                    Failure);
  }
}

} // namespace warpheat::runtime
