#include "RandomProgram.h"

#include "llvm/IR/IRBuilder.h"

#include <random>

using namespace llvm;

namespace warpheat::test {
namespace {

class Generator {
public:
  Generator(Module &M, unsigned Seed)
      : M(M), B(M.getContext()), Random(Seed), HasGotos(Seed % 5 == 0) {
    Constant *Text =
        ConstantDataArray::getString(M.getContext(), "program", false);
    Name = new GlobalVariable(M, Text->getType(), true,
                              GlobalValue::PrivateLinkage, Text,
                              "__profn_program");
  }

  Function *function(StringRef FunctionName, uint64_t Budget,
                     Function *Callable);

private:
  /// How deep statements may nest, and how many times fixed loops may repeat
  /// them.
  struct Limits {
    unsigned Depth;
    uint64_t Repeats;
  };

  unsigned pick(size_t Below) { return Random() % Below; }
  BasicBlock *block() { return BasicBlock::Create(M.getContext(), "", F); }
  Value *choose(unsigned Below) {
    return B.CreateCall(
        M.getOrInsertFunction("choose", B.getInt32Ty(), B.getInt32Ty()),
        B.getInt32(Below));
  }
  void count(Value *Amount);
  void jumpRarely(BasicBlock *To);
  void branch(Limits Left);
  void loop(Limits Left);
  void statements(Limits Left);

  Module &M;
  IRBuilder<> B;
  std::mt19937 Random;
  bool HasGotos;
  GlobalVariable *Name;
  Function *F = nullptr;
  Function *Callee = nullptr;
  /// Where `return` and each `break` go.
  SmallVector<BasicBlock *> Exits;
  SmallVector<BasicBlock *> Labels;
};

} // namespace

void Generator::count(Value *Amount) {
  const unsigned Counter = pick(RandomCounters);
  B.CreateIntrinsic(Intrinsic::instrprof_increment_step,
                    {Name, B.getInt64(1), B.getInt32(RandomCounters),
                     B.getInt32(Counter), Amount});
  Value *Expected = B.CreateConstGEP1_32(B.getInt64Ty(), F->getArg(0), Counter);
  B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Expected), Amount),
                Expected);
}

void Generator::jumpRarely(BasicBlock *To) {
  BasicBlock *Next = block();
  B.CreateCondBr(B.CreateICmpEQ(choose(2 << pick(9)), B.getInt32(1)), To, Next);
  B.SetInsertPoint(Next);
}

void Generator::branch(Limits Left) {
  const unsigned Cases = 1 + pick(3);
  BasicBlock *Join = block();
  SwitchInst *Switch = B.CreateSwitch(choose(Cases + 2), Join);
  for (unsigned Case = 0; Case < Cases; ++Case) {
    BasicBlock *Arm = block();
    Switch->addCase(B.getInt32(Case), Arm);
    B.SetInsertPoint(Arm);
    statements(Left);
    B.CreateBr(Join);
  }
  if (pick(3) == 0)
    Switch->addCase(B.getInt32(Cases), Switch->getSuccessor(1));
  B.SetInsertPoint(Join);
}

/// Emits a loop whose trip count is fixed, known on entry, or decided by its
/// body. The sizes lie on both sides of each field's limits.
void Generator::loop(Limits Left) {
  static constexpr unsigned Sizes[] = {2,   3,   7,    8,    40,  255,
                                       511, 513, 2047, 2100, 5000};
  const unsigned Size = Sizes[pick(std::size(Sizes))];
  Value *Trips = nullptr;
  if (pick(2) == 0 && Size <= Left.Repeats) {
    Trips = B.getInt32(Size);
    Left.Repeats /= Size;
  } else if (pick(2) == 0 && Size <= Left.Repeats) {
    Trips = B.CreateAdd(choose(Size), B.getInt32(1));
    Left.Repeats /= Size;
  }

  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *Header = block();
  B.CreateBr(Header);
  B.SetInsertPoint(Header);
  PHINode *Trip = B.CreatePHI(B.getInt32Ty(), 2);
  Value *Next = B.CreateAdd(Trip, B.getInt32(1));
  // A goto may leave this loop, but not enter it past its phi.
  const SmallVector<BasicBlock *> OuterLabels = Labels;
  Exits.push_back(block());
  statements(Left);
  Labels = OuterLabels;
  Trip->addIncoming(B.getInt32(0), Before);
  Trip->addIncoming(Next, B.GetInsertBlock());
  B.CreateCondBr(Trips ? B.CreateICmpULT(Next, Trips)
                       : B.CreateIsNotNull(choose(Size)),
                 Header, Exits.back());
  B.SetInsertPoint(Exits.pop_back_val());
}

void Generator::statements(Limits Left) {
  for (unsigned Count = 1 + pick(4); Count > 0; --Count) {
    const unsigned Kind = pick(Left.Depth > 0 ? 14 : 8);
    const Limits Inner = {Left.Depth - 1, Left.Repeats};
    if (Kind >= 11) {
      loop(Inner);
    } else if (Kind >= 8) {
      branch(Inner);
    } else if (Kind == 7 && pick(2) == 0) {
      jumpRarely(Exits[pick(Exits.size())]);
    } else if (Kind == 6 && Callee && Left.Repeats >= 64) {
      B.CreateCall(Callee, F->getArg(0));
    } else if (Kind == 5 && HasGotos) {
      if (!Labels.empty())
        jumpRarely(Labels[pick(Labels.size())]);
      B.CreateBr(Labels.emplace_back(block()));
      B.SetInsertPoint(Labels.back());
    } else if (Kind == 4) {
      count(B.CreateZExt(B.CreateIsNotNull(choose(8)), B.getInt64Ty()));
    } else {
      count(B.getInt64(1));
    }
  }
}

Function *Generator::function(StringRef FunctionName, uint64_t Budget,
                              Function *Callable) {
  F = Function::Create(FunctionType::get(B.getVoidTy(), B.getPtrTy(), false),
                       GlobalValue::ExternalLinkage, FunctionName, M);
  if (pick(2) == 0)
    F->addFnAttr(Attribute::NoInline);
  Callee = Callable;
  B.SetInsertPoint(block());
  Exits = {block()};
  Labels.clear();
  count(B.getInt64(1));
  statements({Callable ? 4U : 2U, Budget});
  B.CreateBr(Exits.front());
  B.SetInsertPoint(Exits.front());
  B.CreateRetVoid();
  return F;
}

Function *addRandomProgram(Module &M, unsigned Seed) {
  Generator Generate(M, Seed);
  return Generate.function("program", 6000,
                           Generate.function("callee", 64, nullptr));
}

} // namespace warpheat::test
