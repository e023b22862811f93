#include "abi/Amdgpu.h"
#include "passes/target/Bitcode.h"
#include "passes/target/GpuTarget.h"
#include "support/Waves.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace warpheat {

static constexpr Intrinsic::ID ThreadReads[] = {
    Intrinsic::amdgcn_workitem_id_x, Intrinsic::amdgcn_workitem_id_y,
    Intrinsic::amdgcn_workitem_id_z};
static constexpr Intrinsic::ID BlockReads[] = {
    Intrinsic::amdgcn_workgroup_id_x, Intrinsic::amdgcn_workgroup_id_y,
    Intrinsic::amdgcn_workgroup_id_z};

static Intrinsic::ID intrinsicOf(const Value *Val) {
  const auto *Call = dyn_cast_or_null<IntrinsicInst>(Val);
  return Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

/// Returns the block or grid size that \p Load reads, if it reads one. AMD GPUs
/// keep those sizes in memory.
static std::optional<Index> sizeIn(const LoadInst &Load) {
  int64_t Offset = 0;
  const Intrinsic::ID Source = intrinsicOf(GetPointerBaseWithConstantOffset(
      Load.getPointerOperand(), Offset, Load.getDataLayout()));
  auto Member = [&](Index::Kind Kind, int64_t Start,
                    unsigned Bytes) -> std::optional<Index> {
    for (unsigned Axis = 0; Axis < 3; ++Axis, Start += Bytes)
      if (Offset == Start && Load.isSimple() &&
          Load.getType()->isIntegerTy(Bytes * CHAR_BIT))
        return Index{Kind, Axis};
    return std::nullopt;
  };
  if (Source == Intrinsic::amdgcn_dispatch_ptr)
    return Member(Index::BlockSize, offsetof(abi::DispatchPacket, BlockSize),
                  2);
  // Before version 5 of the code object, the hidden arguments hold other data.
  const auto *Version = mdconst::extract_or_null<ConstantInt>(
      Load.getModule()->getModuleFlag("amdhsa_code_object_version"));
  if (Source != Intrinsic::amdgcn_implicitarg_ptr ||
      (Version && Version->getZExtValue() < 500))
    return std::nullopt;
  if (const auto Grid =
          Member(Index::GridSize, offsetof(abi::HiddenArguments, Blocks), 4))
    return Grid;
  return Member(Index::BlockSize, offsetof(abi::HiddenArguments, BlockSize), 2);
}

static bool yieldsOnlySizes(const Value &Address) {
  return all_of(Address.users(), [](const User *TheUser) {
    if (const auto *Load = dyn_cast<LoadInst>(TheUser))
      return sizeIn(*Load).has_value();
    return isa<GetElementPtrInst>(TheUser) && yieldsOnlySizes(*TheUser);
  });
}

namespace {

class AmdgpuTarget : public GpuTarget {
public:
  explicit AmdgpuTarget(unsigned WaveSize) : WaveSize(WaveSize) {}

  unsigned warpSize() const override { return WaveSize; }

  unsigned globalAddressSpace() const override {
    return AMDGPUAS::GLOBAL_ADDRESS;
  }

  bool hasWarpSum(const Function & /*F*/) const override { return true; }

  /// A kernel without launch bounds has 128 registers in all, and spills to
  /// scratch memory beyond that.
  unsigned counterRegisters() const override { return 48; }

  bool endsThread(const CallBase &Call) const override {
    if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
      return Asm->getAsmString().contains("s_endpgm");
    return Call.getIntrinsicID() == Intrinsic::amdgcn_endpgm;
  }

  StringRef deviceLibrary() const override { return amdgpuLibraryBitcode(); }

  /// ROCm's libraries have amdgpu-no-* attributes. LLVM infers them again
  /// later.
  void mayReadIndices(Function &F) const override {
    AttributeMask Promises;
    for (const Attribute Attr : F.getAttributes().getFnAttrs())
      if (Attr.isStringAttribute() &&
          Attr.getKindAsString().starts_with("amdgpu-no-"))
        Promises.addAttribute(Attr);
    F.removeFnAttrs(Promises);
  }

  bool variablesAreAllocations() const override { return true; }

  unsigned sharedAddressSpace() const override {
    return AMDGPUAS::LOCAL_ADDRESS;
  }

  std::optional<Index> indexIn(const Value &Value) const override {
    if (const auto *Load = dyn_cast<LoadInst>(&Value))
      return sizeIn(*Load);
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      if (intrinsicOf(&Value) == ThreadReads[Axis])
        return Index{Index::Thread, Axis};
      if (intrinsicOf(&Value) == BlockReads[Axis])
        return Index{Index::Block, Axis};
    }
    return std::nullopt;
  }

  CallInst *read(IRBuilderBase &B, Index ToRead) const override {
    return B.CreateIntrinsic(
        (ToRead.Of == Index::Thread ? ThreadReads : BlockReads)[ToRead.Axis],
        {});
  }

  /// Only some versions of HIP pass the size to the kernel.
  Intrinsic::ID dynamicSharedSize() const override {
    return Intrinsic::not_intrinsic;
  }

  Reach reachOf(const CallBase &Call) const override {
    // Any instruction may name another lane in its operands.
    if (Call.isInlineAsm())
      return Reach::Anything;
    StringRef Name = Call.getCalledFunction()->getName();
    Name.consume_front("llvm.amdgcn.");
    if (Name == "s.barrier")
      return Reach::Block;
    if (Name == "implicitarg.ptr" || Name == "dispatch.ptr")
      return yieldsOnlySizes(Call) ? Reach::Thread : Reach::Anything;
    if (startsWithAny(Name,
                      {"ballot.", "ds.bpermute", "ds.permute", "ds.swizzle",
                       "fcmp.", "icmp.", "mbcnt.", "mfma.", "mov.dpp",
                       "permlane", "readfirstlane.", "readlane.", "update.dpp.",
                       "wave.barrier", "wave.reduce.", "wmma.", "writelane."}))
      return Reach::Warp;
    // An intrinsic without operands reads some state of the launch or the GPU.
    return indexIn(Call) || (Call.doesNotAccessMemory() && !Call.arg_empty() &&
                             !Call.getCalledFunction()->isConvergent())
               ? Reach::Thread
               : Reach::Anything;
  }

  bool isPartOfBarrier(const FenceInst &Fence) const override {
    return Fence.getContext()
               .getSyncScopeName(Fence.getSyncScopeID())
               .value_or("")
               .starts_with("workgroup") &&
           (intrinsicOf(Fence.getPrevNode()) == Intrinsic::amdgcn_s_barrier ||
            intrinsicOf(Fence.getNextNode()) == Intrinsic::amdgcn_s_barrier);
  }

  bool isApproximate(const CallBase &Call) const override {
    const Function *Callee = Call.getCalledFunction();
    // The square root of a half-precision number is not rounded correctly.
    return !Callee || isTranscendental(Callee->getName()) ||
           Call.getIntrinsicID() == Intrinsic::sqrt ||
           (Callee->isTargetIntrinsic() && Call.getType()->isFPOrFPVectorTy());
  }

  bool declaresNames(const Instruction &Inst) const override {
    const auto *Call = dyn_cast<CallBase>(&Inst);
    return Call && Call->isInlineAsm() &&
           !cast<InlineAsm>(Call->getCalledOperand())->getAsmString().empty();
  }

  /// The zero is in a scalar register, so that a uniform value stays uniform.
  Value *unknownZero(IRBuilderBase &B) const override {
    return throughAssembly(B, B.getInt32(0), "", "=s,0");
  }

  bool runsInClusters(const Function &Kernel) const override {
    const StringRef Sizes =
        Kernel.getFnAttribute("amdgpu-cluster-dims").getValueAsString();
    return !Sizes.empty() && Sizes != "0,0,0";
  }

  void limit(Function &Kernel, unsigned Threads,
             unsigned Registers) const override {
    constexpr StringLiteral Sizes = "amdgpu-flat-work-group-size";
    // The minimum number of waves was chosen for the old block size.
    if (Registers != 0 ||
        Kernel.getFnAttribute(Sizes).getValueAsString().split(',').second !=
            utostr(Threads))
      Kernel.removeFnAttr("amdgpu-waves-per-eu");
    Kernel.removeFnAttr("amdgpu-max-num-workgroups");
    Kernel.addFnAttr(Sizes, "1," + utostr(std::max<unsigned>(
                                       Threads, abi::PlaceholderThreads + 1)));
    if (Registers != 0)
      Kernel.addFnAttr("amdgpu-num-vgpr", utostr(Registers));
  }

  void disregardOccupancy(Function &Kernel) const override {
    Kernel.removeFnAttr("amdgpu-waves-per-eu");
  }

private:
  unsigned WaveSize;
};

} // namespace

const GpuTarget &amdgpuTarget(const Module &M) {
  static const AmdgpuTarget Narrow(32);
  static const AmdgpuTarget Wide(64);
  return waveSizeOf(M) == 32 ? Narrow : Wide;
}

} // namespace warpheat
