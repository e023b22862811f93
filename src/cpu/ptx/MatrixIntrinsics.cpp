// The name of a matrix intrinsic has the modifiers of its instruction, except
// that a product's types are abbreviated. Its arguments are in PTX's order.

#include "cpu/ptx/Matrix.h"

#include "cpu/matrix/Elements.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace warpheat::cpu::ptx {

/// Returns the types of D, A, B and C. A name has those of A and B, or just one
/// if they are the same; for halves it has those of D and C instead.
static SmallVector<StringRef> allTypes(ArrayRef<StringRef> Named) {
  const StringRef First = Named.front();
  if (Named.size() == 4)
    return SmallVector<StringRef>(Named);
  if (First == "f16" || First == "f32")
    return {First, "f16", "f16", Named.back()};
  StringRef Sum = matrix::ElementType::find(First)->isFloat() ? "f32" : "s32";
  if (First == "f64")
    Sum = First;
  return {Sum, First, Named.back(), Sum};
}

static std::string registers(unsigned First, unsigned Count) {
  SmallVector<std::string> Names;
  for (unsigned I = First; I < First + Count; ++I)
    Names.push_back("$" + utostr(I));
  return "{" + join(Names, ", ") + "}";
}

std::string ptxForMatrixIntrinsic(const Function &Intrinsic) {
  SmallVector<StringRef> Words(
      split(Intrinsic.getName().split("llvm.nvvm.").second, '.'));
  if (!is_contained({"wmma", "mma", "ldmatrix", "stmatrix"}, Words.front()))
    return "";
  const Type *Result = Intrinsic.getReturnType();
  const unsigned NumResults = Result->isStructTy()
                                  ? Result->getStructNumElements()
                                  : !Result->isVoidTy();
  const unsigned NumArguments = Intrinsic.arg_size();
  SmallVector<std::string> Operands;
  if (NumResults != 0)
    Operands.push_back(registers(0, NumResults));

  if (const Type *First = Intrinsic.getArg(0)->getType();
      First->isPointerTy()) {
    // The name ends in the pointer's address space.
    Words.pop_back();
    if (First->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      Words.push_back("shared");
    const unsigned NumStrides = count(Words, "stride");
    erase(Words, "stride");
    Operands.push_back("[$" + utostr(NumResults) + "]");
    if (NumResults == 0)
      Operands.push_back(registers(1, NumArguments - 1 - NumStrides));
    if (NumStrides != 0)
      Operands.push_back("$" + utostr(NumResults + NumArguments - 1));
  } else {
    const SmallVector<StringRef> Types(
        make_filter_range(Words, matrix::ElementType::find));
    if (Types.empty())
      return "";
    erase_if(Words, matrix::ElementType::find);
    Words.append(allTypes(Types));
    Operands.push_back(registers(NumResults, NumArguments));
  }
  return join(Words, ".") + " " + join(Operands, ", ");
}

} // namespace warpheat::cpu::ptx
