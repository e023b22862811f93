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

bool hasLaunchBounds(const ptx::Module &Ptx, StringRef Kernel) {
  const ptx::Symbol *Found = Ptx.find(Kernel);
  return Found && (Found->Header.contains(".maxntid") ||
                   Found->Header.contains(".reqntid"));
}

std::set<std::string> functionsThatCallThemselves(const ptx::Module &Ptx) {
  std::set<std::string> Recursive;
  for (const ptx::Symbol &Function : Ptx.symbols())
    for (const ptx::Statement &Step : Function.Body)
      if (Step.is("call") && Step.callee() == Function.Name)
        Recursive.insert(Function.Name.str());
  return Recursive;
}

std::string withRegisterLimits(const ptx::Module &Ptx,
                               const RegisterCounts &Limits) {
  ptx::Edits Changes(Ptx);
  for (const auto &[Name, Limit] : Limits) {
    const StringRef Header = Ptx.find(Name)->Header;
    // A limit of the user's own is higher than this one, and gives way.
    const StringRef Rest = Header.substr(Header.find(".maxnreg "));
    Changes.replace(
        Rest.drop_back(Rest.split(' ').second.ltrim("0123456789").size()),
        ".maxnreg " + utostr(Limit) + "\n");
  }
  return std::move(Changes).apply();
}

} // namespace warpheat
