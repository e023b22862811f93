// Loads, stores, atomics and copies. Asynchronous copies are done at once.

#include "cpu/ptx/Modifiers.h"
#include "cpu/ptx/Translator.h"
#include "cpu/run/Mbarrier.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {

static constexpr AtomicOrdering Strongest =
    AtomicOrdering::SequentiallyConsistent;

/// Ignores the scope, since every scope is the whole machine here.
static void ignoreScope(Translator &T) {
  T.ignore({"cta", "cluster", "gpu", "gl", "sys"});
}

static bool takeShared(Translator &T) {
  return !T.takeOneOf({"shared", "shared::cta", "shared::cluster"}).empty();
}

Value *takeAddress(Translator &T, unsigned Index) {
  T.ignore({"global", "const", "local"});
  return T.readAddress(Index, takeShared(T));
}

template <typename Access>
static void setOrdering(Access &Inst, StringRef Semantics, unsigned Bytes,
                        AtomicOrdering Ordering) {
  if (Semantics.empty())
    return;
  // The host has no atomic of 16 bytes, but moves an aligned vector whole.
  if (Semantics == "volatile" || Bytes > sizeof(uint64_t))
    Inst.setVolatile(true);
  else
    Inst.setAtomic(Ordering);
}

static void translateLoadOrStore(Translator &T) {
  IRBuilderBase &B = T.B;
  ignoreScope(T);
  T.ignore({"weak", "nc", "ca", "cg", "cs", "lu", "wb", "wt", "L1", "L2"});
  StringRef Semantics =
      T.takeOneOf({"volatile", "relaxed", "acquire", "release"});
  if (T.take("cv"))
    Semantics = "volatile";
  const PtxType Element = T.takeType();
  const unsigned Bytes = divideCeil(T.takeVectorLength() * Element.width(), 8);
  Type *Moved = Bytes > sizeof(uint64_t)
                    ? FixedVectorType::get(B.getInt64Ty(), Bytes / 8)
                    : static_cast<Type *>(B.getIntNTy(Bytes * 8));
  if (T.opcode() == "st") {
    Value *Data = T.read(1, Moved);
    setOrdering(*B.CreateAlignedStore(Data, takeAddress(T, 0), Align(Bytes)),
                Semantics, Bytes, AtomicOrdering::Release);
    return;
  }
  LoadInst *Load = B.CreateAlignedLoad(Moved, takeAddress(T, 1), Align(Bytes));
  setOrdering(*Load, Semantics, Bytes, AtomicOrdering::Acquire);
  T.write(Load, Element.Signed);
}

static void translateAtomic(Translator &T) {
  IRBuilderBase &B = T.B;
  ignoreScope(T);
  T.ignore({"relaxed", "acquire", "release", "acq_rel", "noftz"});
  const PtxType Ty = T.takeType();
  const unsigned First = T.opcode() == "atom" ? 1 : 0;
  Value *Address = takeAddress(T, First);
  if (Ty.width() > 64 || Ty.width() < 16)
    return T.reject();

  Value *Old = nullptr;
  if (!Ty.isFloat() && T.take("cas")) {
    Value *Expected = T.read(2, Ty.Bits);
    Old = B.CreateExtractValue(
        B.CreateAtomicCmpXchg(Address, Expected, T.read(3, Ty.Bits),
                              MaybeAlign(), Strongest, Strongest),
        0);
  } else {
    const AtomicRMWInst::BinOp Op = takeAtomicUpdate(T, Ty);
    if (Op == AtomicRMWInst::BAD_BINOP)
      return T.reject();
    // Only each element of a vector is atomic.
    const unsigned Length = T.takeVectorLength();
    Type *ElementTy = B.getIntNTy(Ty.width());
    Value *Operands =
        T.read(First + 1, FixedVectorType::get(ElementTy, Length));
    Old = Operands;
    for (unsigned I = 0; I < Length; ++I) {
      Value *OldElement = B.CreateAtomicRMW(
          Op, B.CreateConstGEP1_32(ElementTy, Address, I),
          B.CreateBitCast(B.CreateExtractElement(Operands, I), Ty.Bits),
          MaybeAlign(), Strongest);
      if (First == 1)
        Old = B.CreateInsertElement(Old, B.CreateBitCast(OldElement, ElementTy),
                                    I);
    }
  }
  if (First == 1)
    T.write(Old);
}

static void translateCopy(Translator &T) {
  IRBuilderBase &B = T.B;
  T.ignore({"async", "ca", "cg", "L2", "read"});
  const bool Bulk = T.take("bulk");
  if (!T.takeOneOf({"commit_group", "wait_group", "wait_all"}).empty())
    return;
  if (T.take("mbarrier") && T.take("arrive")) {
    // Without .noinc the instruction adds a pending arrival and then arrives,
    // which cancels out.
    T.take("b64");
    Value *Barrier = T.readAddress(0, takeShared(T));
    callHost(B, calls::updateMbarrier, Barrier, T.take("noinc"), 0);
    return;
  }
  const bool ToGlobal = T.take("bulk_group");
  if (!takeShared(T) || !T.take("global"))
    return T.reject();
  Value *To = T.readAddress(0, !ToGlobal);
  Value *Bytes = T.read32(2);
  Value *Copied = Bytes;
  if (!Bulk && T.numOperands() > 3) {
    Copied = T.read32(3);
    B.CreateMemSet(To, B.getInt8(0), Bytes, MaybeAlign());
  }
  B.CreateMemCpy(To, MaybeAlign(), T.readAddress(1, ToGlobal), MaybeAlign(),
                 Copied);
  if (T.take("mbarrier::complete_tx::bytes"))
    callHost(B, calls::updateMbarrier, T.readAddress(3, true), 0,
             B.CreateNeg(Bytes));
}

static void translateMbarrier(Translator &T) {
  IRBuilderBase &B = T.B;
  ignoreScope(T);
  T.ignore({"relaxed", "acquire", "release", "b64", "noComplete"});
  const bool Shared = takeShared(T);
  if (T.take("init")) {
    callHost(B, calls::initializeMbarrier, T.readAddress(0, Shared),
             T.read32(1));
  } else if (T.take("arrive")) {
    Value *Count = T.numOperands() > 2 ? T.read32(2) : B.getInt32(1);
    const bool CountsBytes = T.take("expect_tx");
    T.write(callHost(B, calls::updateMbarrier, T.readAddress(1, Shared),
                     CountsBytes ? B.getInt32(1) : Count,
                     CountsBytes ? Count : B.getInt32(0)));
  } else if (T.take("expect_tx")) {
    callHost(B, calls::updateMbarrier, T.readAddress(0, Shared), 0,
             T.read32(1));
  } else if (!T.takeOneOf({"try_wait", "test_wait"}).empty()) {
    // An arrival returns the parity as its state, so both forms are the same.
    T.take("parity");
    T.write(callHost(B, calls::phaseEnded, self(B), where(B, "an mbarrier"),
                     T.readAddress(1, Shared), T.read32(2)));
  } else if (!T.take("inval")) {
    T.reject();
  }
}

static void translateAddressCast(Translator &T) {
  IRBuilderBase &B = T.B;
  T.ignore({"u32", "u64", "global", "const", "local", "param"});
  Value *Address = T.read(1, B.getInt64Ty());
  const bool ToOffset = T.take("to");
  if (takeShared(T))
    Address =
        B.CreateBinOp(ToOffset ? Instruction::Sub : Instruction::Add, Address,
                      B.CreatePtrToInt(sharedWindow(B), B.getInt64Ty()));
  T.write(Address);
}

static void translateSpaceTest(Translator &T) {
  IRBuilderBase &B = T.B;
  Value *Address = T.read(1, B.getInt64Ty());
  auto Within = [&](Value *Start, uint64_t Bytes) {
    return B.CreateICmpULT(
        B.CreateSub(Address, B.CreatePtrToInt(Start, B.getInt64Ty())),
        B.getInt64(Bytes));
  };
  Value *Shared = Within(sharedWindow(B), SharedWindowBytes);
  Value *Local =
      Within(threadField(B, B.getPtrTy(), offsetof(Thread, StackLimit)),
             StackBytes - HostStackBytes);
  if (takeShared(T))
    T.write(Shared);
  else if (T.take("local"))
    T.write(Local);
  else if (T.take("global"))
    T.write(B.CreateNot(B.CreateOr(Shared, Local)));
}

static void translateFence(Translator &T) {
  ignoreScope(T);
  T.ignore({"sc", "acq_rel", "acquire", "release", "proxy", "async", "shared",
            "global", "mbarrier_init"});
  T.B.CreateFence(Strongest);
}

/// Accepts hints, and griddepcontrol, since kernels never overlap here.
static void translateNothing(Translator &T) {
  T.ignore({"u32", "global", "local", "L1", "L2", "wait", "launch_dependents"});
}

bool translateMemory(Translator &T) {
  auto *Translate =
      StringSwitch<void (*)(Translator &)>(T.opcode())
          .Cases({"ld", "ldu", "st"}, translateLoadOrStore)
          .Cases({"atom", "red"}, translateAtomic)
          .Case("cp", translateCopy)
          .Case("mbarrier", translateMbarrier)
          .Case("cvta", translateAddressCast)
          .Case("isspacep", translateSpaceTest)
          .Cases({"fence", "membar"}, translateFence)
          .Cases({"nanosleep", "prefetch", "griddepcontrol"}, translateNothing)
          .Default(nullptr);
  if (Translate)
    Translate(T);
  return Translate;
}

} // namespace warpheat::cpu::ptx
