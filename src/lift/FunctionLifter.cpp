#include "lift/FunctionLifter.h"

#include "ptx/Numbers.h"
#include "support/LiftedMarks.h"
#include "support/Messages.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using warpheat::ptx::Operation;
using warpheat::ptx::Statement;

namespace warpheat::lift {

void FunctionLifter::fail(Error Cause) {
  const std::string Text = toString(std::move(Cause));
  if (Failure.empty())
    Failure = Text;
}

/// Returns the intrinsic for a special register that the passes understand. Any
/// other is read by inline PTX, which ties the kernel to its launch.
static Intrinsic::ID readerOf(StringRef Register) {
  if (!Register.consume_front("%"))
    return Intrinsic::not_intrinsic;
  std::string Name = Register.str();
  if (Register.consume_front("lanemask_"))
    Name = ("lanemask." + Register).str();
  else if (!is_contained({"tid", "ntid", "ctaid", "nctaid", "laneid"},
                         Register.split('.').first))
    return Intrinsic::not_intrinsic;
  return Intrinsic::lookupIntrinsicID("llvm.nvvm.read.ptx.sreg." + Name);
}

Value *FunctionLifter::addressOf(StringRef Name) {
  if (const auto [Held, Address] = lookUp(Name); Address)
    return Held ? nullptr : Address;
  const ptx::Symbol *Global = Module.Ptx.find(Name);
  // A texture or surface has only its name.
  if (!Global || (!Global->isFunction() && Global->Type.empty()))
    return nullptr;
  Expected<GlobalValue *> Address = Module.get(*Global);
  if (Address)
    return *Address;
  fail(Address.takeError());
  return nullptr;
}

Value *FunctionLifter::readName(StringRef Operand) {
  if (const Intrinsic::ID Reader = readerOf(Operand))
    return B.CreateIntrinsic(Reader, {});
  const auto [Name, Rest] = ptx::splitOffset(Operand);
  const std::optional<uint64_t> Offset =
      Rest.empty() ? 0 : ptx::integerIn(Rest);
  Value *Address = addressOf(Name);
  if (!Address || !Offset)
    return nullptr;
  // An instruction, and not a constant, so that Pointers.cpp finds it.
  Value *Number = B.Insert(new PtrToIntInst(Address, B.getInt64Ty()));
  return *Offset == 0 ? Number : B.CreateAdd(Number, B.getInt64(*Offset));
}

void FunctionLifter::addVariable(const ptx::Declaration &Variable) {
  if (Variable.Space != ".local" && Variable.Space != ".param") {
    Expected<GlobalValue *> Added = Module.addScoped(Variable);
    return Added ? bind(Variable.Name, {.Address = *Added})
                 : fail(Added.takeError());
  }
  if (Error Unfit = checkLayout(Variable))
    return fail(std::move(Unfit));
  AllocaInst *Slot = makeSlot(ArrayType::get(B.getInt8Ty(), Variable.Bytes));
  Slot->setAlignment(Align(Variable.Alignment));
  Value *Address =
      IRBuilder<>(F.getEntryBlock().getTerminator())
          .CreateAddrSpaceCast(Slot, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_LOCAL));
  bind(Variable.Name, {.Address = Address});
  if (Variable.Space == ".param")
    Passed[Address] = Variable;
}

void FunctionLifter::addParameters() {
  auto Add = [&](const ptx::Declaration &Parameter) {
    if (Parameter.Space == ".reg")
      bind(Parameter.Name, {B.getIntNTy(Parameter.Bytes * 8)});
    else
      addVariable(Parameter);
  };
  for_each(Source.Results, Add);
  for (const auto [Parameter, Given] : zip_equal(Source.Parameters, F.args())) {
    if (Given.hasByValAttr()) {
      bind(Parameter.Name, {.Address = &Given});
      continue;
    }
    Add(Parameter);
    writePassed(Parameter.Name, &Given);
  }
}

void FunctionLifter::declare(const Statement &Directive) {
  if (Directive.Name == ".loc") {
    if (Lines)
      B.SetCurrentDebugLocation(Lines->locate(Directive, F));
    return;
  }
  const Operation Parts = Operation::of(Directive);
  if (Parts.Opcode == "reg") {
    begin(Parts);
    declareRegisters();
    if (!isUnderstood())
      fail(failure("the registers of '{0}'", Directive.Text));
  } else if (Parts.Opcode == "pragma") {
    if (Directive.Operands.contains("\"nounroll\""))
      Rolled.push_back(B.GetInsertBlock());
  } else if (is_contained(
                 {"local", "param", "shared", "global", "const", "extern"},
                 Parts.Opcode)) {
    // One directive may declare several variables of one kind.
    const SmallVector<StringRef> Items = ptx::splitOperands(Directive.Text);
    const ptx::Declaration First = ptx::Declaration::parse(Items.front());
    addVariable(First);
    for (const StringRef Item : drop_begin(Items))
      addVariable(First.another(Item));
  } else if (!is_contained({"branchtargets", "callprototype", "calltargets"},
                           Parts.Opcode)) {
    fail(failure("the directive {0}", Directive.Name));
  }
}

BasicBlock *FunctionLifter::blockAt(unsigned Label) {
  BasicBlock *&Block = Blocks[Label];
  if (!Block)
    Block = newBlock();
  return Block;
}

/// \p Guard is null for a jump that is always taken.
void FunctionLifter::liftJump(unsigned Index, Value *Guard) {
  Expected<SmallVector<unsigned, 1>> Targets = Named.targetsOf(Index);
  if (!Targets)
    return fail(failure("a function that {0}", toString(Targets.takeError())));
  const Statement &Jump = Source.Body[Index];
  BasicBlock *Next = newBlock();
  BasicBlock *Taken = Jump.is("bra") ? blockAt(Targets->front()) : newBlock();
  if (Guard)
    B.CreateCondBr(Guard, Taken, Next);
  else
    B.CreateBr(Taken);
  if (Jump.is("brx")) {
    B.SetInsertPoint(Taken);
    begin(Operation::of(Jump));
    SwitchInst *Choice = B.CreateSwitch(read32(0), blockAt(Targets->back()));
    for (const auto [Case, Label] : enumerate(drop_end(*Targets)))
      Choice->addCase(B.getInt32(Case), blockAt(Label));
  }
  B.SetInsertPoint(Next);
}

void FunctionLifter::liftReturn() {
  if (F.getReturnType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(readPassed(Source.Results.front().Name, F.getReturnType()));
}

/// LLVM would rewrite arithmetic on halves for its own view of the GPU.
static bool hasHalves(const Operation &Whole) {
  return Whole.hasAny({"f16", "f16x2", "bf16", "bf16x2"});
}

/// Returns false, and leaves no code, if LLVM has no exact equivalent.
bool FunctionLifter::liftNatively(const Operation &Whole) {
  if (hasHalves(Whole))
    return false;
  BasicBlock &Block = *B.GetInsertBlock();
  const Instruction *Last = Block.empty() ? nullptr : &Block.back();
  begin(Whole);
  if (opcode() == "bar" || opcode() == "barrier")
    liftBarrier();
  else if (!liftMemory() && !translateMove(*this) && !translateInteger(*this) &&
           !translateExactFloat(*this))
    reject();
  if (isUnderstood())
    return true;
  while (!Block.empty() && &Block.back() != Last)
    Block.back().eraseFromParent();
  return false;
}

void FunctionLifter::liftOperation(const Operation &Whole) {
  if (Whole.Opcode == "ret" || (Whole.Opcode == "exit" && Source.isKernel())) {
    liftReturn();
    B.SetInsertPoint(newBlock());
  } else if (Whole.Opcode == "trap") {
    B.CreateIntrinsic(Intrinsic::trap, {});
    B.CreateUnreachable();
    B.SetInsertPoint(newBlock());
  } else if (Whole.Opcode == "call") {
    begin(Whole);
    liftCall();
  } else if (!liftNatively(Whole)) {
    liftOpaque(Whole);
  }
}

void FunctionLifter::liftInstruction(unsigned Index) {
  const Statement &Next = Source.Body[Index];
  Value *Guard = Next.Guard.empty() ? nullptr : readGuard(Next);
  if (!Guard && !Next.Guard.empty())
    return fail(failure("the predicate {0}", Next.Guard));
  if (Next.is("bra") || Next.is("brx"))
    return liftJump(Index, Guard);
  if (!Guard)
    return liftOperation(Operation::of(Next));
  BasicBlock *Guarded = newBlock();
  BasicBlock *After = newBlock();
  B.CreateCondBr(Guard, Guarded, After);
  B.SetInsertPoint(Guarded);
  liftOperation(Operation::of(Next));
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

/// A compiler marks so the loops that it has dealt with, such as the remainder
/// of one that it unrolled. Once their trip counts are known, they may still be
/// unrolled whole.
void FunctionLifter::markRolledLoops() {
  if (Rolled.empty())
    return;
  const LoopInfo Loops{DominatorTree(F)};
  LLVMContext &Context = F.getContext();
  auto Property = [&](StringRef Name) {
    return MDNode::get(Context, MDString::get(Context, Name));
  };
  for (const BasicBlock *Block : Rolled)
    if (const Loop *Marked = Loops.getLoopFor(Block))
      Marked->setLoopID(makePostTransformationMetadata(
          Context, nullptr, {},
          {Property(KeepRolledProperty),
           Property("llvm.loop.unroll.runtime.disable")}));
}

Error FunctionLifter::run() {
  B.SetInsertPoint(newBlock());
  BasicBlock *Start = newBlock();
  B.CreateBr(Start);
  B.SetInsertPoint(Start);
  if (Lines)
    B.SetCurrentDebugLocation(Lines->begin(Source, F));
  addParameters();

  for (const auto [Index, Next] : enumerate(Source.Body)) {
    if (!Failure.empty())
      break;
    switch (Next.What) {
    case Statement::Open:
      openScope();
      break;
    case Statement::Close:
      closeScope();
      break;
    case Statement::Label:
      B.CreateBr(blockAt(Index));
      B.SetInsertPoint(blockAt(Index));
      break;
    case Statement::Directive:
      declare(Next);
      break;
    case Statement::Instruction:
      if (Next.Text != ";")
        liftInstruction(Index);
      break;
    }
  }
  if (Failure.empty())
    liftReturn();
  if (!Failure.empty())
    return createStringError(Failure);
  pinBusyRegisters();
  markRolledLoops();
  EliminateUnreachableBlocks(F);
  return Error::success();
}

} // namespace warpheat::lift
