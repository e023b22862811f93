#include "cpu/run/Calls.h"

#include "llvm/Support/Alignment.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <cstring>

using namespace llvm;

namespace warpheat::cpu {
namespace {

class PackedArguments {
public:
  /// With \p InWords, each argument takes eight bytes, and strings are stored
  /// inline.
  PackedArguments(const char *Start, bool InWords)
      : Next(Start), InWords(InWords) {}

  template <typename T> T take() {
    Next += offsetToAlignedAddr(Next, InWords ? Align(8) : Align::Of<T>());
    T Value;
    std::memcpy(static_cast<void *>(&Value), Next, sizeof(T));
    Next += sizeof(T);
    ++Taken;
    return Value;
  }

  const char *takeString() {
    if (!InWords)
      return take<const char *>();
    Next += offsetToAlignedAddr(Next, Align(8));
    return std::exchange(Next, Next + std::strlen(Next) + 1);
  }

  int Taken = 0;

private:
  const char *Next;
  bool InWords;
};

} // namespace

/// Prints the conversion at the start of \p Format, which follows a '%'.
static void convert(raw_ostream &Out, StringRef &Format,
                    PackedArguments &Arguments) {
  std::string Pattern = "%";
  const StringRef Options = Format.take_while(
      [](char C) { return StringRef("#0- +.*123456789hlzjt").contains(C); });
  for (const char C : Options)
    if (C != '*')
      Pattern += C;
    else if (const int Number = Arguments.take<int>();
             Number >= 0 || !Pattern.ends_with('.'))
      Pattern += std::to_string(Number);
    else
      Pattern.pop_back();
  const StringRef Letter = Format.substr(Options.size(), 1);
  Format = Format.substr(Options.size() + 1);
  Pattern += Letter;

  auto Is = [&](StringRef Letters) {
    return !Letter.empty() && Letters.contains(Letter);
  };
  if (Is("aAeEfFgG"))
    Out << format(Pattern.c_str(), Arguments.take<double>());
  else if (Is("s"))
    Out << format(Pattern.c_str(), Arguments.takeString());
  else if (Is("p"))
    Out << format(Pattern.c_str(), Arguments.take<const char *>());
  else if (Is("diouxX") && Options.find_first_of("lzjt") != StringRef::npos)
    Out << format(Pattern.c_str(), Arguments.take<int64_t>());
  else if (Is("cdiouxX"))
    Out << format(Pattern.c_str(), Arguments.take<int>());
  else
    Out << (Is("%") ? "%" : Pattern);
}

static size_t printTo(FILE *File, const char *Format, PackedArguments &Packed) {
  std::string Text;
  raw_string_ostream Out(Text);
  for (StringRef Rest = Format; !Rest.empty();) {
    const StringRef Plain = Rest.take_until([](char C) { return C == '%'; });
    Out << Plain;
    Rest = Rest.substr(Plain.size());
    if (Rest.consume_front("%"))
      convert(Out, Rest, Packed);
  }
  return std::fwrite(Text.data(), 1, Text.size(), File);
}

uint64_t calls::printMessage(const uint64_t *Words) {
  PackedArguments Packed(reinterpret_cast<const char *>(Words + 1), true);
  return printTo(Words[0] & 1 ? stderr : stdout, Packed.takeString(), Packed);
}

int32_t calls::print(const char *Format, const char *Arguments) {
  if (!Format)
    return -1;
  PackedArguments Packed(Arguments, false);
  printTo(stdout, Format, Packed);
  // Unlike the C library's, a device's printf returns its number of arguments.
  return Packed.Taken;
}

} // namespace warpheat::cpu
