// How the variants of OpenMP's target regions differ from those of CUDA and HIP
// kernels. libomptarget launches a region, and its loops are in outlined
// functions; see Regions.cpp.

#include "passes/openmp/OpenMp.h"
#include "passes/openmp/Regions.h"
#include "passes/variants/ProgrammingModel.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace warpheat {

/// OpenMP passes each number in a 64-bit word, whose other bytes are undefined.
/// Pointers are not fields, since the device's differ from the host's.
static void addWords(KernelFields &Fields, Function &Kernel) {
  AssumptionCache Assumptions(Kernel);
  DominatorTree Dominators(Kernel);
  DemandedBits Demanded(Kernel, Assumptions, Dominators);
  for (Argument &Word : Kernel.args()) {
    if (!Word.getType()->isIntegerTy(64))
      continue;
    unsigned Bits = 0;
    for (Use &Used : Word.uses())
      Bits =
          std::max(Bits, Used.getUser()->getType()->isIntegerTy()
                             ? Demanded.getDemandedBits(&Used).getActiveBits()
                             : 64);
    const Field Low = {{static_cast<uint16_t>(Word.getArgNo()), 0,
                        static_cast<uint8_t>(bit_ceil(divideCeil(Bits, 8U))),
                        abi::FieldKind::Integer}};
    if (Bits != 0)
      entryFor(Fields, Low).Reads.push_back(&Word);
  }
}

namespace {

class OpenMpModel final : public ProgrammingModel {
public:
  bool canHaveVariants(const Function &F) const override {
    return isRegionKernel(F);
  }

  void addFields(KernelFields &Fields, Function &Kernel,
                 unsigned /*NumArguments*/,
                 const GpuTarget & /*Target*/) const override {
    addWords(Fields, Kernel);
  }

  /// A region passes its variables by address to a runtime that the link
  /// inlines, and they must still become registers then.
  bool mayKeepAddressesGeneric() const override { return false; }

  bool isRuntimeCall(const CallBase &Call) const override {
    return Call.getCalledOperand()->getName().starts_with("__kmpc_");
  }

  void listMemory(Function &Kernel, const KernelFields & /*Fields*/,
                  const GpuTarget & /*Target*/,
                  BuiltKernel &Built) const override {
    // A region's pointers are not fields. Its first argument is libomptarget's.
    for (const Argument &Arg : Kernel.args())
      if (Arg.getArgNo() != 0 && Arg.getType()->isPointerTy())
        Built.Pointers.push_back({{static_cast<uint16_t>(Arg.getArgNo()), 0,
                                   sizeof(void *), abi::FieldKind::Pointer}});
  }

  /// Clang writes a limit on teams as a limit on clusters.
  bool hasClusters() const override { return false; }

  /// Only libomptarget knows how many of a region's teams run at once.
  Error checkEffects(const KernelEffects &Effects) const override {
    return Effects.MayWait ? decline("its teams may wait for each other")
                           : Error::success();
  }

  bool hasCountsInKernel() const override { return false; }

  /// libomptarget finds a kernel's mode and limits by the kernel's name.
  bool mayRenameVariants() const override { return false; }

  Function &copy(Function &Kernel, const Twine &Name,
                 const GpuTarget & /*Target*/) const override {
    return copyRegion(Kernel, Name);
  }

  Error transform(Draft &Variant, const KernelEffects & /*Effects*/,
                  const VariantJob &Job,
                  FunctionAnalysisManager &FAM) const override {
    return specializeRegion(Variant, Job, FAM);
  }

  /// The placeholder is a copy of the generic kernel.
  void addPlaceholder(Function &Kernel, StringRef Symbol) const override {
    if (!Kernel.getParent()->getFunction(Symbol))
      copyRegion(Kernel, Symbol);
  }
};

} // namespace

static const ProgrammingModel &chooseModel(bool IsOpenMp) {
  static const ProgrammingModel CudaOrHip;
  static const OpenMpModel OpenMp;
  return IsOpenMp ? OpenMp : CudaOrHip;
}

const ProgrammingModel &GpuTarget::modelOf(const Module &M) {
  return chooseModel(isOpenMpDevice(M));
}

const ProgrammingModel &GpuTarget::modelOf(const Function &Kernel) {
  return chooseModel(isRegionKernel(Kernel));
}

} // namespace warpheat
