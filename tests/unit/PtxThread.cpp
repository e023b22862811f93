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
  if (const auto Found = Registers.find(Operand); Found != Registers.end())
    return Found->second;
  // A register that was never set must not pass for zero.
  return Operand.starts_with("%wh_") ? 0xBAD : 0;
}

static bool compare(StringRef Name, uint64_t A, uint64_t B) {
  return StringSwitch<bool>(Name.split('.').second.split('.').first)
      .Case("eq", A == B)
      .Case("ne", A != B)
      .Case("lt", A < B)
      .Case("ge", A >= B);
}

uint64_t PtxThread::compute(const ptx::Statement &Step) const {
  const uint64_t A = valueOf(Step.operand(1));
  const uint64_t B = valueOf(Step.operand(2));
  const uint64_t C = valueOf(Step.operand(3));
  if (Step.is("setp"))
    return compare(Step.Name, A, B) || (Step.Name.contains(".or") && C != 0)
               ? 1
               : 0;
  if (Step.is("bfi")) {
    const uint64_t Mask = maskTrailingOnes<uint64_t>(valueOf(Step.operand(4)))
                          << C;
    return (B & ~Mask) | ((A << C) & Mask);
  }
  return StringSwitch<uint64_t>(Step.Name.split('.').first)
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

void PtxThread::perform(const ptx::Statement &Step) {
  if (Step.is("visit")) {
    ++Visits[valueOf(Step.operand(0))];
  } else if (Step.is("choose")) {
    Registers[Step.operand(0)] = Choose(valueOf(Step.operand(1)));
  } else if (Step.is("red")) {
    const auto [Base, Offset] = Step.operand(0).trim("[]").split('+');
    Memory[valueOf(Base) + valueOf(Offset)] += valueOf(Step.operand(1));
  } else {
    const bool IsWide = Step.Name.contains(".wide") ||
                        (Step.is("cvt") ? Step.Name.starts_with("cvt.u64")
                                        : Step.Name.ends_with("64"));
    const uint64_t Result = compute(Step);
    Registers[Step.operand(0)] = IsWide ? Result : Lo_32(Result);
  }
}

void PtxThread::run(const ptx::Symbol &Function) {
  Registers.clear();
  StringMap<size_t> Labels;
  for (const auto [Index, Step] : enumerate(Function.Body))
    if (Step.Kind == ptx::Statement::Label)
      Labels[Step.Name] = Index;
  for (size_t At = 0; At < Function.Body.size(); ++At) {
    const ptx::Statement &Step = Function.Body[At];
    if (Step.Kind != ptx::Statement::Instruction ||
        (!Step.Guard.empty() &&
         (valueOf(Step.Guard) != 0) == Step.GuardNegated))
      continue;
    if (Step.is("ret") || Step.is("exit"))
      return;
    if (Step.is("bra"))
      At = Labels.at(Step.operand(0));
    else if (Step.is("brx"))
      At = Labels.at(Function.Body[Labels.at(Step.operand(1)) + 1].operand(
          valueOf(Step.operand(0))));
    else
      perform(Step);
  }
}

} // namespace warpheat::test
