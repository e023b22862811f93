// Turns one PTX instruction at a time into LLVM IR. The lifter and the CPU
// device both build on this class, so that the meaning of an integer
// instruction or a comparison is written down once.
//
// A register is a stack slot that holds bits, and the instruction's type says
// how to read them. An instruction counts as understood only if its translation
// consumes every modifier and understands every operand.

#ifndef WARPHEAT_LIFT_TRANSLATOR_H
#define WARPHEAT_LIFT_TRANSLATOR_H

#include "ptx/Operation.h"

#include "llvm/IR/IRBuilder.h"

namespace warpheat::lift {

struct PtxType {
  /// The LLVM type, or null if the name is not that of a type.
  llvm::Type *Bits = nullptr;
  bool Signed = false;

  static PtxType parse(llvm::LLVMContext &Context, llvm::StringRef Name);

  bool isFloat() const { return Bits->isFPOrFPVectorTy(); }
  unsigned width() const { return Bits->getPrimitiveSizeInBits(); }
};

/// What a name stands for, within a pair of braces.
struct Binding {
  /// A register's type, or null for a variable in memory.
  llvm::Type *RegisterType = nullptr;
  /// A variable's address, or a register's slot once it has been used.
  llvm::Value *Address = nullptr;
};

class Translator {
public:
  explicit Translator(llvm::Function &F) : B(F.getContext()), F(F) {}
  virtual ~Translator() = default;

  // These apply to the instruction that is being translated.
  llvm::StringRef opcode() const { return Current.Opcode; }
  size_t numOperands() const { return Current.Operands.size(); }
  llvm::StringRef operand(unsigned Index);
  /// Consumes a modifier. Returns false if the instruction does not have it.
  bool take(llvm::StringRef Modifier);
  /// Consumes and returns the first of \p Modifiers that is present, if any.
  llvm::StringRef takeOneOf(std::initializer_list<llvm::StringRef> Modifiers);
  PtxType takeType();
  /// Consumes .v2, .v4 or .v8 and returns the length, or 1 if there is none.
  unsigned takeVectorLength();
  bool hasFloatType() const;
  void reject() { Rejected = true; }

  llvm::Value *read(llvm::StringRef Operand, llvm::Type *Ty);
  llvm::Value *read(unsigned Index, llvm::Type *Ty) {
    return read(operand(Index), Ty);
  }
  llvm::Value *read32(unsigned Index) { return read(Index, B.getInt32Ty()); }
  /// Writes \p Result to a register, and extends it if the register is wider.
  void write(llvm::StringRef Operand, llvm::Value *Result, bool Signed = false);
  /// Writes the first operand.
  void write(llvm::Value *Result, bool Signed = false) {
    write(operand(0), Result, Signed);
  }
  /// Writes a first operand of the form `value|predicate`, or its value alone.
  void writePair(llvm::Value *Result, llvm::Value *Predicate);
  llvm::AllocaInst *carryFlag();

  /// Returns the same bits in another type, truncated or extended to its size.
  llvm::Value *convert(llvm::Value *From, llvm::Type *To, bool Signed = false);
  /// Applies .ftz to an operand.
  virtual llvm::Value *flushDenormal(llvm::Value *Float) = 0;

  llvm::IRBuilder<> B;

protected:
  void begin(const ptx::Operation &Op);
  bool isRejected() const { return Rejected; }
  bool isUnderstood() const { return !Rejected && Current.Modifiers.empty(); }
  /// Returns the condition of a guard such as @!%p1, or null if the guard does
  /// not name a register.
  llvm::Value *readGuard(const ptx::Statement &Guarded);

  void openScope() { Scopes.emplace_back(); }
  void closeScope();
  void bind(llvm::StringRef Name, Binding To) {
    Scopes.back().Names[Name] = To;
  }
  /// Translates the current .reg directive.
  void declareRegisters();
  /// Returns an empty binding if the name has none.
  Binding lookUp(llvm::StringRef Name);
  llvm::AllocaInst *makeSlot(llvm::Type *Ty);

  /// Reads an operand that is neither a register nor a number, such as
  /// "%tid.x". Returns null if the operand is not known.
  virtual llvm::Value *readName(llvm::StringRef Operand) = 0;

  llvm::Function &F;
  /// The instruction being translated, with the modifiers not yet consumed.
  ptx::Operation Current;

private:
  struct Scope {
    llvm::StringMap<Binding> Names;
    /// "%r<3>" declares %r0, %r1 and %r2. They get their slots when used.
    llvm::StringMap<std::pair<llvm::Type *, uint64_t>> Ranges;

    Binding *find(llvm::StringRef Name);
  };

  llvm::Value *readNumber(llvm::StringRef Text, llvm::Type *Ty);
  llvm::Value *pack(llvm::ArrayRef<llvm::StringRef> Parts, llvm::Type *Ty);

  std::vector<Scope> Scopes = {{}};
  llvm::AllocaInst *Carry = nullptr;
  bool Rejected = false;
};

/// Returns the elements of "{a, b}", or nothing for any other operand.
llvm::SmallVector<llvm::StringRef> elementsOf(llvm::StringRef Operand);

// Each of these returns false, and consumes nothing, if the instruction is not
// of its kind.

/// Translates integer arithmetic that LLVM's own instructions can express.
bool translateInteger(Translator &T);
/// Translates moves, selections and comparisons.
bool translateMove(Translator &T);

/// Consumes the modifier that names an atomic's operation, and returns that
/// operation, or BAD_BINOP if there is none.
llvm::AtomicRMWInst::BinOp takeAtomicUpdate(Translator &T, PtxType Ty);

/// Consumes a modifier such as .rzi, and rounds \p Float accordingly. Returns
/// null if there is no such modifier.
llvm::Value *roundToIntegral(Translator &T, llvm::Value *Float);

/// Shifts as PTX does, by any 32-bit \p Count. Past the width, all bits are
/// shifted out.
llvm::Value *shift(llvm::IRBuilderBase &B, llvm::Instruction::BinaryOps Kind,
                   llvm::Value *Bits, llvm::Value *Count);

} // namespace warpheat::lift

#endif
