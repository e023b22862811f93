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
/// other register is read by inline PTX, which keeps variants from changing the
/// launch's shape.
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
  if (const auto [RegisterTy, Address] = lookUp(Name); Address)
    return RegisterTy ? nullptr : Address;
  const ptx::Symbol *Global = Module.Ptx.find(Name);
  // A texture or surface reference has a name but no address.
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
  // This must be an instruction, not a constant, so that Pointers.cpp finds it.
  Value *Number = B.Insert(new PtrToIntInst(Address, B.getInt64Ty()));
  return *Offset == 0 ? Number : B.CreateAdd(Number, B.getInt64(*Offset));
}

void FunctionLifter::addVariable(const ptx::Declaration &Variable) {
  if (Variable.Space != ".local" && Variable.Space != ".param") {
    Expected<GlobalValue *> Added = Module.addScoped(Variable);
    return Added ? bind(Variable.Name, {.Address = *Added})
                 : fail(Added.takeError());
  }
  if (Error BadLayout = checkLayout(Variable))
    return fail(std::move(BadLayout));
  AllocaInst *Slot = makeSlot(ArrayType::get(B.getInt8Ty(), Variable.Bytes));
  Slot->setAlignment(Align(Variable.Alignment));
  Value *Address =
      IRBuilder<>(F.getEntryBlock().getTerminator())
          .CreateAddrSpaceCast(Slot, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_LOCAL));
  bind(Variable.Name, {.Address = Address});
  if (Variable.Space == ".param")
    ParamVariables[Address] = Variable;
}

void FunctionLifter::addParameters() {
  auto Add = [&](const ptx::Declaration &Parameter) {
    if (Parameter.Space == ".reg")
      bind(Parameter.Name, {B.getIntNTy(Parameter.Bytes * 8)});
    else
      addVariable(Parameter);
  };
  for_each(Source.Results, Add);
  for (const auto [Parameter, Arg] : zip_equal(Source.Parameters, F.args())) {
    if (Arg.hasByValAttr()) {
      bind(Parameter.Name, {.Address = &Arg});
      continue;
    }
    Add(Parameter);
    writeParam(Parameter.Name, &Arg);
  }
}

void FunctionLifter::declare(const Statement &Directive) {
  if (Directive.Name == ".loc") {
    if (Lines)
      B.SetCurrentDebugLocation(Lines->locate(Directive, F));
    return;
  }
  const Operation Op = Operation::of(Directive);
  if (Op.Opcode == "reg") {
    begin(Op);
    declareRegisters();
    if (!isUnderstood())
      fail(failure("the registers of '{0}'", Directive.Text));
  } else if (Op.Opcode == "pragma") {
    if (Directive.Operands.contains("\"nounroll\""))
      NoUnrollBlocks.push_back(B.GetInsertBlock());
  } else if (is_contained(
                 {"local", "param", "shared", "global", "const", "extern"},
                 Op.Opcode)) {
    // One directive may declare several variables of one kind.
    const SmallVector<StringRef> Items = ptx::splitOperands(Directive.Text);
    const ptx::Declaration First = ptx::Declaration::parse(Items.front());
    addVariable(First);
    for (const StringRef Item : drop_begin(Items))
      addVariable(First.parseNext(Item));
  } else if (!is_contained({"branchtargets", "callprototype", "calltargets"},
                           Op.Opcode)) {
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
  Expected<SmallVector<unsigned, 1>> Targets = Labels.targetsOf(Index);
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
    SwitchInst *Switch = B.CreateSwitch(read32(0), blockAt(Targets->back()));
    for (const auto [Case, Label] : enumerate(drop_end(*Targets)))
      Switch->addCase(B.getInt32(Case), blockAt(Label));
  }
  B.SetInsertPoint(Next);
}

void FunctionLifter::liftReturn() {
  if (F.getReturnType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(readParam(Source.Results.front().Name, F.getReturnType()));
}

/// LLVM would rewrite arithmetic on halves for its own view of the GPU.
static bool hasHalves(const Operation &Op) {
  return Op.hasAny({"f16", "f16x2", "bf16", "bf16x2"});
}

/// Returns false, and leaves no code, if LLVM has no exact equivalent.
bool FunctionLifter::liftNatively(const Operation &Op) {
  if (hasHalves(Op))
    return false;
  BasicBlock &Block = *B.GetInsertBlock();
  const Instruction *Last = Block.empty() ? nullptr : &Block.back();
  begin(Op);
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

void FunctionLifter::liftOperation(const Operation &Op) {
  if (Op.Opcode == "ret" || (Op.Opcode == "exit" && Source.isKernel())) {
    liftReturn();
    B.SetInsertPoint(newBlock());
  } else if (Op.Opcode == "trap") {
    B.CreateIntrinsic(Intrinsic::trap, {});
    B.CreateUnreachable();
    B.SetInsertPoint(newBlock());
  } else if (Op.Opcode == "call") {
    begin(Op);
    liftCall();
  } else if (!liftNatively(Op)) {
    liftOpaque(Op);
  }
}

void FunctionLifter::liftInstruction(unsigned Index) {
  const Statement &Statement = Source.Body[Index];
  Value *Guard = Statement.Guard.empty() ? nullptr : readGuard(Statement);
  if (!Guard && !Statement.Guard.empty())
    return fail(failure("the predicate {0}", Statement.Guard));
  if (Statement.is("bra") || Statement.is("brx"))
    return liftJump(Index, Guard);
  if (!Guard)
    return liftOperation(Operation::of(Statement));
  BasicBlock *Guarded = newBlock();
  BasicBlock *After = newBlock();
  B.CreateCondBr(Guard, Guarded, After);
  B.SetInsertPoint(Guarded);
  liftOperation(Operation::of(Statement));
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

/// A compiler puts "nounroll" on loops that it has already handled, such as the
/// remainder of a loop that it unrolled. Once their trip counts are known, they
/// may still be fully unrolled.
void FunctionLifter::markNoUnrollLoops() {
  if (NoUnrollBlocks.empty())
    return;
  const LoopInfo Loops{DominatorTree(F)};
  LLVMContext &Context = F.getContext();
  auto Property = [&](StringRef Name) {
    return MDNode::get(Context, MDString::get(Context, Name));
  };
  for (const BasicBlock *Block : NoUnrollBlocks)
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

  for (const auto [Index, Statement] : enumerate(Source.Body)) {
    if (!Failure.empty())
      break;
    switch (Statement.Kind) {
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
      declare(Statement);
      break;
    case Statement::Instruction:
      if (Statement.Text != ";")
        liftInstruction(Index);
      break;
    }
  }
  if (Failure.empty())
    liftReturn();
  if (!Failure.empty())
    return createStringError(Failure);
  pinBusyRegisters();
  markNoUnrollLoops();
  EliminateUnreachableBlocks(F);
  return Error::success();
}

} // namespace warpheat::lift
