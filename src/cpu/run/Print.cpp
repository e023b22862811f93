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
  explicit PackedArguments(const char *Start) : Next(Start) {}

  template <typename T> T take() {
    Next += offsetToAlignedAddr(Next, Align::Of<T>());
    T Value;
    std::memcpy(static_cast<void *>(&Value), Next, sizeof(T));
    Next += sizeof(T);
    ++Taken;
    return Value;
  }

  int Taken = 0;

private:
  const char *Next;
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
  else if (Is("sp"))
    Out << format(Pattern.c_str(), Arguments.take<const char *>());
  else if (Is("diouxX") && Options.find_first_of("lzjt") != StringRef::npos)
    Out << format(Pattern.c_str(), Arguments.take<int64_t>());
  else if (Is("cdiouxX"))
    Out << format(Pattern.c_str(), Arguments.take<int>());
  else
    Out << (Is("%") ? "%" : Pattern);
}

int32_t calls::print(const char *Format, const char *Arguments) {
  if (!Format)
    return -1;
  std::string Text;
  raw_string_ostream Out(Text);
  PackedArguments Packed(Arguments);
  for (StringRef Rest = Format; !Rest.empty();) {
    const StringRef Plain = Rest.take_until([](char C) { return C == '%'; });
    Out << Plain;
    Rest = Rest.substr(Plain.size());
    if (Rest.consume_front("%"))
      convert(Out, Rest, Packed);
  }
  std::ignore = std::fwrite(Text.data(), 1, Text.size(), stdout);
  // Unlike the C library's, a device's printf returns its number of arguments.
  return Packed.Taken;
}

} // namespace warpheat::cpu
