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

/// The modifiers that describe matrices. A product lists its types in the order
/// D, A, B, C.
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

/// Parses a shape such as "m16n8k8". K may be left out.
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
  Form Matrices;
  for (const StringRef Modifier : split(T.name(), '.')) {
    if (const std::optional<Shape> Size = parseShape(Modifier))
      Matrices.Size = *Size;
    else if (const ElementType *Type = ElementType::find(Modifier))
      Matrices.Types.push_back(Type);
    else if (Modifier == "row" || Modifier == "col")
      Matrices.RowMajor.push_back(Modifier == "row");
    else
      continue;
    T.take(Modifier);
  }
  return Matrices;
}

/// Returns true if the matrix consists of whole tiles, and has a size that
/// tensor cores support.
static bool isTiled(Shape Size, Role Use, const ElementType &Type) {
  return is_contained({8U, 16U, 32U}, Size.M) &&
         is_contained({8U, 16U, 32U}, Size.N) &&
         (Use == Role::Accumulator
              ? Type.Width >= 16
              : is_contained({128U, 256U, 512U, 1024U}, Size.K * Type.Width) &&
                    Size.K >= 4);
}

/// Classifies a type as integer, double or smaller float. All types of a
/// product must be in one class.
static std::pair<bool, bool> kindOf(const ElementType *Type) {
  return {Type->isFloat(), Type->Width == 64};
}

static std::unique_ptr<matrix::Instruction> takeProduct(Translator &T,
                                                        Form Matrices) {
  const bool IsWmma = T.opcode() == "wmma";
  // On halves, wmma names only the types of D and C.
  if (IsWmma && Matrices.Types.size() == 2)
    Matrices.Types.insert(Matrices.Types.begin() + 1, 2,
                          ElementType::find("f16"));
  if (Matrices.Types.size() != 4 || Matrices.RowMajor.size() != 2 ||
      !all_equal(map_range(Matrices.Types, kindOf)))
    return nullptr;
  const bool InQuadPairs =
      Matrices.Size == Shape{8, 8, 4} && Matrices.Types[1]->Name == "f16";
  SmallVector<Fragment, 4> Fragments;
  for (const auto [Use, Type] :
       zip(std::array{Role::Accumulator, Role::A, Role::B, Role::Accumulator},
           Matrices.Types)) {
    if (InQuadPairs)
      Fragments.push_back(
          quadPairFragment(Use, *Type, Matrices.RowMajor[Use == Role::B]));
    else if (isTiled(Matrices.Size, Use, *Type))
      Fragments.push_back(
          (IsWmma ? wmmaFragment : mmaFragment)(Matrices.Size, Use, *Type));
    else
      return nullptr;
  }
  T.ignore({"and", "popc"});
  const Arithmetic Rules = {.Rounding = takeRounding(T),
                            .Saturates = !Matrices.Types[0]->isFloat() &&
                                         T.take("satfinite"),
                            .CountsDifferences = T.take("xor"),
                            .IsWmma = IsWmma};
  return std::make_unique<Product>(Matrices.Size, Fragments[1], Fragments[2],
                                   Fragments[3], Fragments[0], Rules);
}

static std::unique_ptr<matrix::Instruction>
takeFragmentMove(Translator &T, const Form &Matrices, Direction Dir,
                 Operands &Ops) {
  const Role Use = StringSwitch<Role>(T.takeOneOf({"a", "b", "c", "d"}))
                       .Case("a", Role::A)
                       .Case("b", Role::B)
                       .Default(Role::Accumulator);
  if (Matrices.Types.size() != 1 || Matrices.RowMajor.size() != 1 ||
      !isTiled(Matrices.Size, Use, *Matrices.Types[0]))
    return nullptr;
  auto Move = std::make_unique<FragmentMove>(
      Dir, wmmaFragment(Matrices.Size, Use, *Matrices.Types[0]),
      Matrices.RowMajor[0] != (Use == Role::B));
  Ops.Stride =
      T.numOperands() > 2 ? T.read32(2) : T.B.getInt32(Move->leastStride());
  return Move;
}

static std::unique_ptr<matrix::Instruction>
takeTileMove(Translator &T, const Form &Matrices, Direction Dir) {
  if (Matrices.Size != Shape{8, 8, 0} || !T.take("b16"))
    return nullptr;
  const bool Transposes = T.take("trans");
  if (T.opcode() == "movmatrix")
    return std::make_unique<TileTranspose>();
  const unsigned NumTiles =
      StringSwitch<unsigned>(T.takeOneOf({"x1", "x2", "x4"}))
          .Case("x2", 2)
          .Case("x4", 4)
          .Default(1);
  return std::make_unique<TileMove>(Dir, NumTiles, Transposes);
}

static void appendRegisters(SmallVectorImpl<StringRef> &Registers,
                            StringRef Operand) {
  const SmallVector<StringRef> Elements = lift::elementsOf(Operand);
  append_range(Registers,
               Elements.empty() ? ArrayRef(Operand) : ArrayRef(Elements));
}

/// Returns null for an instruction that is not supported.
static std::unique_ptr<matrix::Instruction>
takeInstruction(Translator &T, const Form &Matrices, Operands &Ops) {
  const bool Multiplies = T.opcode() == "mma" || T.take("mma");
  if (Multiplies || T.opcode() == "movmatrix") {
    appendRegisters(Ops.Results, T.operand(0));
    for (unsigned I = 1; I < T.numOperands(); ++I)
      appendRegisters(Ops.Sources, T.operand(I));
    return Multiplies ? takeProduct(T, Matrices)
                      : takeTileMove(T, Matrices, Direction::Load);
  }
  const bool Loads =
      T.opcode() == "ldmatrix" || T.takeOneOf({"load", "store"}) == "load";
  appendRegisters(Loads ? Ops.Results : Ops.Sources, T.operand(Loads ? 0 : 1));
  Ops.Address = takeAddress(T, Loads ? 1 : 0);
  const Direction Dir = Loads ? Direction::Load : Direction::Store;
  return T.opcode() == "wmma" ? takeFragmentMove(T, Matrices, Dir, Ops)
                              : takeTileMove(T, Matrices, Dir);
}

static void emitCall(Translator &T, const matrix::Instruction &Inst,
                     const Operands &Ops, Type *Register) {
  IRBuilderBase &B = T.B;
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Words =
      IRBuilder<>(&Entry, Entry.begin())
          .CreateAlloca(ArrayType::get(
              Register, std::max(Ops.Sources.size(), Ops.Results.size())));
  // Lifetime markers let all of a kernel's instructions share one stack slot.
  B.CreateLifetimeStart(Words);
  for (const auto [Index, Source] : enumerate(Ops.Sources))
    B.CreateStore(T.read(Source, Register),
                  B.CreateConstGEP1_64(Register, Words, Index));
  callHost(B, execute, self(B), where(B, T.name()), &Inst, Words, Ops.Address,
           Ops.Stride, where(B, "out-of-range access to shared memory"));
  for (const auto [Index, Result] : enumerate(Ops.Results))
    T.write(Result, B.CreateLoad(Register,
                                 B.CreateConstGEP1_64(Register, Words, Index)));
  B.CreateLifetimeEnd(Words);
}

void translateMatrix(Translator &T) {
  T.ignore({"sync", "aligned"});
  const Form Matrices = takeForm(T);
  Operands Ops = {.Address = ConstantPointerNull::get(T.B.getPtrTy()),
                  .Stride = T.B.getInt32(0)};
  std::unique_ptr<matrix::Instruction> Inst = takeInstruction(T, Matrices, Ops);
  const unsigned WordsPerRegister =
      is_contained(Matrices.Types, ElementType::find("f64")) ? 2 : 1;
  if (!Inst || Inst->NumSources != WordsPerRegister * Ops.Sources.size() ||
      Inst->NumResults != WordsPerRegister * Ops.Results.size())
    return T.reject();
  // Copies of one instruction share an object, so that lanes at different
  // copies still match.
  static StringMap<std::unique_ptr<matrix::Instruction>> ByName;
  emitCall(T, *ByName.try_emplace(T.name(), std::move(Inst)).first->second, Ops,
           T.B.getIntNTy(32 * WordsPerRegister));
}

} // namespace warpheat::cpu::ptx
