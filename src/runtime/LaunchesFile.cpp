// The file has a line of JSON for each class of launches, so that adding to it
// needs no parser. docs/formats.md describes a line.

#include "runtime/LaunchesFile.h"

#include "runtime/Kernels.h"
#include "runtime/LaunchFacts.h"
#include "runtime/LockedFile.h"
#include "runtime/Support.h"

namespace warpheat::runtime {

namespace {

/// With 10,000 kernels, printf would take most of the drain's time.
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
  /// Most kernels have the same few.
  Text &operator<<(abi::Field Of) {
    Named &Own =
        Recent[((Of.Argument * 7U) + (Of.Offset / 4)) % abi::MaxFields];
    if (memcmp(&Own.Of, &Of, sizeof(Of)) != 0) {
      Own.Of = Of;
      memcpy(Own.Name, abi::FieldName(Of).Text, sizeof(Own.Name));
    }
    return *this << "\"" << Own.Name << "\"";
  }

  void flush() {
    if (char *Room = Bytes.grow(Used))
      memcpy(Room, Pending, Used);
    else
      IsWhole = false;
    Used = 0;
  }

  Buffer Bytes;
  bool IsWhole = true;

private:
  struct Named {
    abi::Field Of;
    char Name[sizeof(abi::FieldName)];
  };

  char Pending[4096] = {};
  size_t Used = 0;
  Named Recent[abi::MaxFields] = {};
};

} // namespace

static void printNames(Text &Out, const char *Key, uint64_t Fields,
                       const abi::Kernel &Of) {
  if (Fields != 0)
    Out << R"(,")" << Key << R"(":[)";
  for (; Fields != 0; Fields &= Fields - 1)
    Out << Of.Fields[__builtin_ctzll(Fields)]
        << (Fields & (Fields - 1) ? "," : "]");
}

/// A symbol has no character that JSON would escape.
static void printClass(Text &Out, const abi::Kernel &Of,
                       const LaunchClass &Class) {
  Out << R"("kernel":")" << Of.Symbol << R"(","launches":)" << Class.Launches
      << R"(,"threads":)" << Class.Threads << R"(,"fields":{)";
  for (unsigned I = 0; I < Of.NumFields; ++I) {
    const FieldFacts &Field = Class.Fields[I];
    Out << (I == 0 ? "" : ",") << Of.Fields[I] << R"(:{"min":)" << Field.Min
        << R"(,"max":)" << Field.Max << R"(,"multiple":)"
        << (uint64_t{1} << __builtin_ctz(Field.LowBits | 16))
        << (Field.Loose ? R"(,"loose":true)" : "");
    printNames(Out, "shares", Field.Shares, Of);
    printNames(Out, "follows", Field.Follows, Of);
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
  if (!Out.IsWhole) {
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
