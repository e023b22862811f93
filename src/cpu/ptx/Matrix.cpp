// The tensor cores' instructions. Generated code only hands its registers to
// the host functions in cpu/matrix/, so that an unrolled GEMM compiles quickly.

#include "cpu/ptx/Matrix.h"

#include "cpu/matrix/Moves.h"
#include "cpu/matrix/Product.h"
#include "cpu/ptx/Modifiers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace warpheat::cpu::matrix;

namespace warpheat::cpu::ptx {
namespace {

/// The modifiers that describe matrices. A product's are in the order D, A, B,
/// C.
struct Form {
  Shape Size;
  SmallVector<const ElementType *, 4> Types;
  SmallVector<bool, 2> RowMajor;
};

/// Where an instruction's registers and memory are among its operands.
struct Operands {
  SmallVector<StringRef> Results, Sources;
  Value *Address = nullptr;
  Value *Stride = nullptr;
};

} // namespace

/// Such as "m16n8k8". K may be left out.
static std::optional<Shape> parseShape(StringRef Text) {
  Shape Size;
  if (!Text.consume_front("m") || Text.consumeInteger(10, Size.M) ||
      !Text.consume_front("n") || Text.consumeInteger(10, Size.N) ||
      (!Text.empty() &&
       (!Text.consume_front("k") || Text.getAsInteger(10, Size.K))))
    return std::nullopt;
  return Size;
}

static Form takeForm(Translator &T) {
  Form Taken;
  for (const StringRef Modifier : split(T.name(), '.')) {
    if (const std::optional<Shape> Size = parseShape(Modifier))
      Taken.Size = *Size;
    else if (const ElementType *Type = ElementType::find(Modifier))
      Taken.Types.push_back(Type);
    else if (Modifier == "row" || Modifier == "col")
      Taken.RowMajor.push_back(Modifier == "row");
    else
      continue;
    T.take(Modifier);
  }
  return Taken;
}

/// Says whether the matrix consists of whole tiles, and is of a size that
/// tensor cores take.
static bool isTiled(Shape Size, Role Use, const ElementType &Type) {
  return is_contained({8U, 16U, 32U}, Size.M) &&
         is_contained({8U, 16U, 32U}, Size.N) &&
         (Use == Role::Accumulator
              ? Type.Width >= 16
              : is_contained({128U, 256U, 512U, 1024U}, Size.K * Type.Width) &&
                    Size.K >= 4);
}

/// A product is of integers, of doubles, or of smaller floating-point numbers.
static std::pair<bool, bool> kindOf(const ElementType *Type) {
  return {Type->isFloat(), Type->Width == 64};
}

static std::unique_ptr<matrix::Instruction> takeProduct(Translator &T,
                                                        Form Of) {
  const bool IsWmma = T.opcode() == "wmma";
  // On halves, wmma names only the types of D and C.
  if (IsWmma && Of.Types.size() == 2)
    Of.Types.insert(Of.Types.begin() + 1, 2, ElementType::find("f16"));
  if (Of.Types.size() != 4 || Of.RowMajor.size() != 2 ||
      !all_equal(map_range(Of.Types, kindOf)))
    return nullptr;
  const bool InQuadPairs =
      Of.Size == Shape{8, 8, 4} && Of.Types[1]->Name == "f16";
  SmallVector<Fragment, 4> Held;
  for (const auto [Use, Type] :
       zip(std::array{Role::Accumulator, Role::A, Role::B, Role::Accumulator},
           Of.Types)) {
    if (InQuadPairs)
      Held.push_back(quadPairFragment(Use, *Type, Of.RowMajor[Use == Role::B]));
    else if (isTiled(Of.Size, Use, *Type))
      Held.push_back(
          (IsWmma ? wmmaFragment : mmaFragment)(Of.Size, Use, *Type));
    else
      return nullptr;
  }
  T.ignore({"and", "popc"});
  const Arithmetic Rules = {.Rounding = takeRounding(T),
                            .Saturates =
                                !Of.Types[0]->isFloat() && T.take("satfinite"),
                            .CountsDifferences = T.take("xor"),
                            .IsWmma = IsWmma};
  return std::make_unique<Product>(Of.Size, Held[1], Held[2], Held[3], Held[0],
                                   Rules);
}

static std::unique_ptr<matrix::Instruction> takeFragmentMove(Translator &T,
                                                             const Form &Of,
                                                             Direction Way,
                                                             Operands &Given) {
  const Role Use = StringSwitch<Role>(T.takeOneOf({"a", "b", "c", "d"}))
                       .Case("a", Role::A)
                       .Case("b", Role::B)
                       .Default(Role::Accumulator);
  if (Of.Types.size() != 1 || Of.RowMajor.size() != 1 ||
      !isTiled(Of.Size, Use, *Of.Types[0]))
    return nullptr;
  auto Move = std::make_unique<FragmentMove>(
      Way, wmmaFragment(Of.Size, Use, *Of.Types[0]),
      Of.RowMajor[0] != (Use == Role::B));
  Given.Stride =
      T.numOperands() > 2 ? T.read32(2) : T.B.getInt32(Move->leastStride());
  return Move;
}

static std::unique_ptr<matrix::Instruction>
takeTileMove(Translator &T, const Form &Of, Direction Way) {
  if (Of.Size != Shape{8, 8, 0} || !T.take("b16"))
    return nullptr;
  const bool Transposes = T.take("trans");
  if (T.opcode() == "movmatrix")
    return std::make_unique<TileTranspose>();
  const unsigned NumTiles =
      StringSwitch<unsigned>(T.takeOneOf({"x1", "x2", "x4"}))
          .Case("x2", 2)
          .Case("x4", 4)
          .Default(1);
  return std::make_unique<TileMove>(Way, NumTiles, Transposes);
}

static void appendRegisters(SmallVectorImpl<StringRef> &Registers,
                            StringRef Operand) {
  const SmallVector<StringRef> Elements = lift::elementsOf(Operand);
  append_range(Registers,
               Elements.empty() ? ArrayRef(Operand) : ArrayRef(Elements));
}

/// Returns null for an instruction that is not supported.
static std::unique_ptr<matrix::Instruction>
takeInstruction(Translator &T, const Form &Of, Operands &Given) {
  const bool Multiplies = T.opcode() == "mma" || T.take("mma");
  if (Multiplies || T.opcode() == "movmatrix") {
    appendRegisters(Given.Results, T.operand(0));
    for (unsigned I = 1; I < T.numOperands(); ++I)
      appendRegisters(Given.Sources, T.operand(I));
    return Multiplies ? takeProduct(T, Of)
                      : takeTileMove(T, Of, Direction::Load);
  }
  const bool Loads =
      T.opcode() == "ldmatrix" || T.takeOneOf({"load", "store"}) == "load";
  appendRegisters(Loads ? Given.Results : Given.Sources,
                  T.operand(Loads ? 0 : 1));
  Given.Address = takeAddress(T, Loads ? 1 : 0);
  const Direction Way = Loads ? Direction::Load : Direction::Store;
  return T.opcode() == "wmma" ? takeFragmentMove(T, Of, Way, Given)
                              : takeTileMove(T, Of, Way);
}

static void emitCall(Translator &T, const matrix::Instruction &What,
                     const Operands &Given, Type *Register) {
  IRBuilderBase &B = T.B;
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Words =
      IRBuilder<>(&Entry, Entry.begin())
          .CreateAlloca(ArrayType::get(
              Register, std::max(Given.Sources.size(), Given.Results.size())));
  // This lets all of a kernel's instructions share one piece of its stack.
  B.CreateLifetimeStart(Words);
  for (const auto [Index, Source] : enumerate(Given.Sources))
    B.CreateStore(T.read(Source, Register),
                  B.CreateConstGEP1_64(Register, Words, Index));
  callHost(B, execute, self(B), where(B, T.name()), &What, Words, Given.Address,
           Given.Stride, where(B, "out-of-range access to shared memory"));
  for (const auto [Index, Result] : enumerate(Given.Results))
    T.write(Result, B.CreateLoad(Register,
                                 B.CreateConstGEP1_64(Register, Words, Index)));
  B.CreateLifetimeEnd(Words);
}

void translateMatrix(Translator &T) {
  T.ignore({"sync", "aligned"});
  const Form Of = takeForm(T);
  Operands Given = {.Address = ConstantPointerNull::get(T.B.getPtrTy()),
                    .Stride = T.B.getInt32(0)};
  std::unique_ptr<matrix::Instruction> Made = takeInstruction(T, Of, Given);
  const unsigned WordsEach =
      is_contained(Of.Types, ElementType::find("f64")) ? 2 : 1;
  if (!Made || Made->NumSources != WordsEach * Given.Sources.size() ||
      Made->NumResults != WordsEach * Given.Results.size())
    return T.reject();
  // Lanes at copies of one instruction must see that they belong together.
  static StringMap<std::unique_ptr<matrix::Instruction>> ByName;
  emitCall(T, *ByName.try_emplace(T.name(), std::move(Made)).first->second,
           Given, T.B.getIntNTy(32 * WordsEach));
}

} // namespace warpheat::cpu::ptx
