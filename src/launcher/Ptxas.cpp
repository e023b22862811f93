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

/// A multiprocessor has four register files, each with 512 registers per lane,
/// allocated in multiples of 8. A block of 1,024 threads puts 8 warps in each
/// file.
unsigned registerLimitLike(unsigned Registers) {
  const unsigned Warps = 512 / alignTo(std::max(Registers, 64U), 8);
  return std::min<unsigned>(alignDown(512 / Warps, 8), 255);
}

bool hasLaunchBounds(const ptx::Module &Ptx, StringRef Kernel) {
  const ptx::Symbol *Symbol = Ptx.find(Kernel);
  return Symbol && (Symbol->Header.contains(".maxntid") ||
                    Symbol->Header.contains(".reqntid"));
}

std::set<std::string> functionsThatCallThemselves(const ptx::Module &Ptx) {
  std::set<std::string> Recursive;
  for (const ptx::Symbol &Function : Ptx.symbols())
    for (const ptx::Statement &Statement : Function.Body)
      if (Statement.is("call") && Statement.callee() == Function.Name)
        Recursive.insert(Function.Name.str());
  return Recursive;
}

std::string withRegisterLimits(const ptx::Module &Ptx,
                               const RegisterCounts &Limits) {
  ptx::Edits Changes(Ptx);
  for (const auto &[Name, Limit] : Limits) {
    const StringRef Header = Ptx.find(Name)->Header;
    // If the user has set a limit, it is higher than the new one, which
    // replaces it.
    const StringRef Rest = Header.substr(Header.find(".maxnreg "));
    Changes.replace(
        Rest.drop_back(Rest.split(' ').second.ltrim("0123456789").size()),
        ".maxnreg " + utostr(Limit) + "\n");
  }
  return std::move(Changes).apply();
}

} // namespace warpheat
