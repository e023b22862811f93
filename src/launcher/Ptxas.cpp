#include "launcher/Ptxas.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace warpheat {

PtxasReport PtxasReport::parse(StringRef Text) {
  PtxasReport Report;
  StringRef Kernel;
  for (const StringRef Line : split(Text, '\n')) {
    if (!Line.starts_with("ptxas info") &&
        !Line.contains("bytes stack frame") && !Line.empty())
      Report.Diagnostics += (Line + "\n").str();
    if (const StringRef Name = Line.split("Compiling entry function '").second;
        !Name.empty())
      Kernel = Name.split('\'').first;
    unsigned Used = 0;
    if (!Line.split(": Used ").second.consumeInteger(10, Used))
      Report.Registers[Kernel.str()] = Used;
  }
  return Report;
}

/// A multiprocessor has four register files, each with 512 registers for each
/// lane, handed out in eights. A block of 1,024 threads puts 8 warps in each.
unsigned registerLimitLike(unsigned Registers) {
  const unsigned Warps = 512 / alignTo(std::max(Registers, 64U), 8);
  return std::min<unsigned>(alignDown(512 / Warps, 8), 255);
}

/// Passes each kernel's name, and the text from there to its body.
static void forEachKernel(StringRef Ptx,
                          function_ref<void(StringRef, StringRef)> Visit) {
  for (StringRef Rest = Ptx; !(Rest = Rest.split(".entry ").second).empty();) {
    const StringRef Header = Rest.take_front(Rest.find_first_of("{;"));
    if (Rest.substr(Header.size()).starts_with("{"))
      Visit(Header.take_front(Header.find_first_of("( \n")), Header);
  }
}

std::set<std::string> kernelsWithLaunchBounds(StringRef Ptx) {
  std::set<std::string> Bounded;
  forEachKernel(Ptx, [&](StringRef Name, StringRef Header) {
    if (Header.contains(".maxntid") || Header.contains(".reqntid"))
      Bounded.insert(Name.str());
  });
  return Bounded;
}

std::set<std::string> functionsThatCallThemselves(StringRef Ptx) {
  std::set<std::string> Recursive;
  for (const StringRef Function :
       drop_begin(split(Ptx, "// -- Begin function "))) {
    const auto [Name, Body] = Function.split('\n');
    if (Body.contains((" " + Name + ", (").str()))
      Recursive.insert(Name.str());
  }
  return Recursive;
}

std::string withRegisterLimits(StringRef Ptx, const RegisterCounts &Limits) {
  std::string Limited;
  const char *Copied = Ptx.begin();
  forEachKernel(Ptx, [&](StringRef Name, StringRef Header) {
    const auto Limit = Limits.find(Name);
    if (Limit == Limits.end())
      return;
    // A limit of the user's own is higher than this one, and gives way.
    const auto [Before, After] = Header.split(".maxnreg ");
    Limited.append(Copied, Before.end());
    Limited +=
        (".maxnreg " + Twine(Limit->second) + "\n" + After.ltrim("0123456789"))
            .str();
    Copied = Header.end();
  });
  return Limited.append(Copied, Ptx.end());
}

} // namespace warpheat
