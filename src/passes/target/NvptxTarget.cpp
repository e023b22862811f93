#include "passes/target/Bitcode.h"
#include "passes/target/GpuTarget.h"
#include "ptx/Effects.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace warpheat {

static constexpr Intrinsic::ID IndexReads[4][3] = {
    {Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
     Intrinsic::nvvm_read_ptx_sreg_tid_z},
    {Intrinsic::nvvm_read_ptx_sreg_ntid_x, Intrinsic::nvvm_read_ptx_sreg_ntid_y,
     Intrinsic::nvvm_read_ptx_sreg_ntid_z},
    {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
     Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
     Intrinsic::nvvm_read_ptx_sreg_ctaid_z},
    {Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
     Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
     Intrinsic::nvvm_read_ptx_sreg_nctaid_z}};

/// Returns nothing if \p Value is not a call of inline assembly.
static std::optional<ptx::InlineEffects> inlineEffectsOf(const Value &Value) {
  const auto *Call = dyn_cast<CallBase>(&Value);
  if (!Call || !Call->isInlineAsm())
    return std::nullopt;
  return ptx::effectsOfInlinePtx(
      cast<InlineAsm>(Call->getCalledOperand())->getAsmString());
}

/// The passes find a call's accesses by its attributes. The lifter sets those
/// from the same table, but Clang trusts the programmer, and people leave
/// `volatile` and "memory" off loads.
static bool attributesAgree(const CallBase &Call, const ptx::Effects &Effects) {
  switch (Effects.Memory) {
  case ptx::MemoryUse::None:
    return true;
  case ptx::MemoryUse::ReadsAddress:
  case ptx::MemoryUse::WritesAddress:
    return Call.onlyAccessesInaccessibleMemOrArgMem() &&
           Call.getMemoryEffects().doesAccessArgPointees();
  case ptx::MemoryUse::ReadsTexture:
    return Call.hasFnAttr(Attribute::WillReturn) && !Call.doesNotAccessMemory();
  case ptx::MemoryUse::Any:
    return Effects.Concerns == Reach::Warp && !Call.onlyReadsMemory();
  }
  llvm_unreachable("no such use of memory");
}

/// Returns 90 for sm_90, and zero if \p F names no target.
static unsigned versionOf(const Function &F) {
  StringRef Name = F.getFnAttribute("target-cpu").getValueAsString();
  unsigned Version = 0;
  return Name.consume_front("sm_") && !Name.consumeInteger(10, Version)
             ? Version
             : 0;
}

namespace {

class NvptxTarget : public GpuTarget {
public:
  unsigned warpSize() const override { return 32; }

  unsigned globalAddressSpace() const override {
    return NVPTXAS::ADDRESS_SPACE_GLOBAL;
  }

  bool hasWarpSum(const Function &F) const override {
    return versionOf(F) >= 80;
  }

  unsigned counterRegisters() const override { return UINT_MAX; }

  bool endsThread(const CallBase &Call) const override {
    if (const auto Effects = inlineEffectsOf(Call))
      return Effects->EndsThread;
    return Call.getIntrinsicID() == Intrinsic::nvvm_exit;
  }

  StringRef deviceLibrary() const override { return nvptxLibraryBitcode(); }
  void mayReadIndices(Function & /*F*/) const override {}
  bool variablesAreAllocations() const override { return false; }
  bool findsVariantsByName() const override { return true; }

  unsigned sharedAddressSpace() const override {
    return NVPTXAS::ADDRESS_SPACE_SHARED;
  }

  std::optional<Index> indexIn(const Value &Value) const override {
    if (const auto *Call = dyn_cast<IntrinsicInst>(&Value))
      for (const auto [Kind, Axes] : enumerate(IndexReads))
        for (const auto [Axis, Read] : enumerate(Axes))
          if (Call->getIntrinsicID() == Read)
            return Index{static_cast<Index::Kind>(Kind),
                         static_cast<unsigned>(Axis)};
    return std::nullopt;
  }

  CallInst *read(IRBuilderBase &B, Index ToRead) const override {
    return B.CreateIntrinsic(IndexReads[ToRead.Of][ToRead.Axis], {});
  }

  Intrinsic::ID dynamicSharedSize() const override {
    return Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size;
  }

  Reach reachOf(const CallBase &Call) const override {
    // Only an intrinsic shows the passes a barrier's operands.
    if (const auto Effects = inlineEffectsOf(Call))
      return Effects->Concerns != Reach::Block &&
                     attributesAgree(Call, *Effects)
                 ? Effects->Concerns
                 : Reach::Anything;
    StringRef Name = Call.getCalledFunction()->getName();
    Name.consume_front("llvm.nvvm.");
    if (startsWithAny(Name, {"activemask", "bar.warp.", "elect.", "ldmatrix.",
                             "match.", "mma.", "movmatrix", "redux.",
                             "read.ptx.sreg.lane", "shfl.", "vote."}) ||
        (Name.starts_with("wmma.") && Call.onlyReadsMemory()))
      return Reach::Warp;
    if (startsWithAny(Name, {"barrier.cta.", "barrier0"}))
      return Reach::Block;
    if (Name.consume_front("read.ptx.sreg."))
      return indexIn(Call) || Name == "warpsize" ? Reach::Thread
                                                 : Reach::Anything;
    return Call.onlyReadsMemory() && !Call.getCalledFunction()->isConvergent()
               ? Reach::Thread
               : Reach::Anything;
  }

  bool isPartOfBarrier(const FenceInst & /*Fence*/) const override {
    return false;
  }

  bool isApproximate(const CallBase &Call) const override {
    if (const auto Effects = inlineEffectsOf(Call))
      return Effects->IsApproximate;
    const StringRef Name = Call.getCalledFunction()->getName();
    return Name.contains(".approx") || Name.contains(".full") ||
           isTranscendental(Name);
  }

  bool declaresNames(const Instruction &Inst) const override {
    const auto Effects = inlineEffectsOf(Inst);
    return Effects && Effects->DeclaresNames;
  }

  int scopesOpenedBy(const Instruction &Inst) const override {
    const auto Effects = inlineEffectsOf(Inst);
    return Effects ? Effects->ScopesOpened : 0;
  }

  bool mayCancelBlocks(const CallBase &Call) const override {
    if (const auto Effects = inlineEffectsOf(Call))
      return Effects->CancelsBlocks;
    const Function *Callee = Call.getCalledFunction();
    if (Callee && Callee->isIntrinsic())
      return Callee->getName().contains("clusterlaunchcontrol.try_cancel");
    // Another file may have the instruction.
    return (!Callee || Callee->isDeclaration()) &&
           versionOf(*Call.getFunction()) >= ptx::FirstTargetThatCancels;
  }

  Value *unknownZero(IRBuilderBase &B) const override {
    // The top bit of the dynamic shared memory size is never set. That bit is
    // shifted by an unknown amount, since the compiler would otherwise try both
    // of its values.
    Value *Bytes = B.CreateIntrinsic(dynamicSharedSize(), {});
    Value *TopBit = B.CreateLShr(Bytes, 31);
    return B.CreateShl(TopBit, B.CreateAnd(Bytes, 31));
  }

  Value *opaqueMove(IRBuilderBase &B, Value &Number) const override {
    const unsigned Width = Number.getType()->getPrimitiveSizeInBits();
    if (!is_contained({16U, 32U, 64U}, Width))
      return nullptr;
    static constexpr StringLiteral Constraints[] = {"=h,h", "=r,r", "=l,l"};
    return B.CreateBitCast(
        throughAssembly(B, B.CreateBitCast(&Number, B.getIntNTy(Width)),
                        "mov.b" + utostr(Width) + " $0, $1;",
                        Constraints[Width / 32]),
        Number.getType());
  }

  bool managesRegisters(const Instruction &Inst) const override {
    if (const auto Effects = inlineEffectsOf(Inst))
      return Effects->MovesRegisters || Effects->KeepsRegistersBusy;
    const auto *Call = dyn_cast<IntrinsicInst>(&Inst);
    return Call && Call->getCalledFunction()->getName().contains("setmaxnreg");
  }

  bool runsInClusters(const Function &Kernel) const override {
    return any_of(Kernel.getAttributes().getFnAttrs(), [](Attribute Attr) {
      return Attr.isStringAttribute() &&
             Attr.getKindAsString().contains("cluster");
    });
  }

  void limit(Function &Kernel, unsigned Threads,
             unsigned Registers) const override {
    // The minimum number of blocks was chosen for the old block size.
    if (Registers != 0 ||
        Kernel.getFnAttribute("nvvm.maxntid").getValueAsString() !=
            utostr(Threads))
      Kernel.removeFnAttr("nvvm.minctasm");
    Kernel.removeFnAttr("nvvm.reqntid");
    Kernel.addFnAttr("nvvm.maxntid", utostr(Threads));
    if (Registers != 0)
      Kernel.addFnAttr("nvvm.maxnreg", utostr(Registers));
  }

  void disregardOccupancy(Function &Kernel) const override {
    Kernel.addFnAttr("nvvm.minctasm", "1");
  }
};

} // namespace

const GpuTarget &nvptxTarget() {
  static const NvptxTarget Target;
  return Target;
}

} // namespace warpheat
