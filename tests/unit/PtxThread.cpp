#include "PtxThread.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <bit>

using namespace llvm;

namespace warpheat::test {

uint64_t PtxThread::valueOf(StringRef Operand) const {
  int64_t Signed = 0;
  if (to_integer(Operand, Signed))
    return Signed;
  if (Operand.starts_with("%n"))
    return 1;
  if (const auto Entry = Registers.find(Operand); Entry != Registers.end())
    return Entry->second;
  // A register that was never set must not read as zero.
  return Operand.starts_with("%wh_") ? 0xBAD : 0;
}

static bool compare(StringRef Name, uint64_t A, uint64_t B) {
  return StringSwitch<bool>(Name.split('.').second.split('.').first)
      .Case("eq", A == B)
      .Case("ne", A != B)
      .Case("lt", A < B)
      .Case("ge", A >= B);
}

uint64_t PtxThread::compute(const ptx::Statement &Statement) const {
  const uint64_t A = valueOf(Statement.operand(1));
  const uint64_t B = valueOf(Statement.operand(2));
  const uint64_t C = valueOf(Statement.operand(3));
  if (Statement.is("setp"))
    return compare(Statement.Name, A, B) ||
                   (Statement.Name.contains(".or") && C != 0)
               ? 1
               : 0;
  if (Statement.is("bfi")) {
    const uint64_t Mask =
        maskTrailingOnes<uint64_t>(valueOf(Statement.operand(4))) << C;
    return (B & ~Mask) | ((A << C) & Mask);
  }
  return StringSwitch<uint64_t>(Statement.Name.split('.').first)
      .Cases({"mov", "cvt", "vote", "redux", "shfl"}, A)
      .Case("activemask", 1)
      .Case("add", A + B)
      .Case("sub", A - B)
      .Case("mul", A * B)
      .Case("mad", (A * B) + C)
      .Case("and", A & B)
      .Case("or", A | B)
      .Case("xor", A ^ B)
      .Case("not", A ^ 1)
      .Case("shr", A >> (B % 64))
      .Case("shf", A >> (C % 32))
      .Case("bfe", (A >> (B % 64)) & maskTrailingOnes<uint64_t>(C % 64))
      .Case("bfind", std::bit_width(A) - 1)
      .Case("popc", std::popcount(A))
      .Case("selp", C != 0 ? A : B);
}

void PtxThread::perform(const ptx::Statement &Statement) {
  if (Statement.is("visit")) {
    ++Visits[valueOf(Statement.operand(0))];
  } else if (Statement.is("choose")) {
    Registers[Statement.operand(0)] = Choose(valueOf(Statement.operand(1)));
  } else if (Statement.is("red")) {
    const auto [Base, Offset] = Statement.operand(0).trim("[]").split('+');
    Memory[valueOf(Base) + valueOf(Offset)] += valueOf(Statement.operand(1));
  } else {
    const bool IsWide =
        Statement.Name.contains(".wide") ||
        (Statement.is("cvt") ? Statement.Name.starts_with("cvt.u64")
                             : Statement.Name.ends_with("64"));
    const uint64_t Result = compute(Statement);
    Registers[Statement.operand(0)] = IsWide ? Result : Lo_32(Result);
  }
}

void PtxThread::run(const ptx::Symbol &Function) {
  Registers.clear();
  StringMap<size_t> Labels;
  for (const auto [Index, Statement] : enumerate(Function.Body))
    if (Statement.Kind == ptx::Statement::Label)
      Labels[Statement.Name] = Index;
  for (size_t Position = 0; Position < Function.Body.size(); ++Position) {
    const ptx::Statement &Statement = Function.Body[Position];
    if (Statement.Kind != ptx::Statement::Instruction ||
        (!Statement.Guard.empty() &&
         (valueOf(Statement.Guard) != 0) == Statement.GuardNegated))
      continue;
    if (Statement.is("ret") || Statement.is("exit"))
      return;
    if (Statement.is("bra"))
      Position = Labels.at(Statement.operand(0));
    else if (Statement.is("brx"))
      Position =
          Labels.at(Function.Body[Labels.at(Statement.operand(1)) + 1].operand(
              valueOf(Statement.operand(0))));
    else
      perform(Statement);
  }
}

} // namespace warpheat::test
