// libomptarget's host device, which runs OpenMP's regions on the host's own
// threads. It has no blocks, no shared memory and no operations of its own.

#include "passes/target/Bitcode.h"
#include "passes/target/GpuTarget.h"

using namespace llvm;

namespace warpheat {
namespace {

class HostDeviceTarget : public GpuTarget {
public:
  unsigned warpSize() const override { return 1; }
  unsigned globalAddressSpace() const override { return 0; }
  bool hasWarpSum(const Function & /*F*/) const override { return false; }
  /// Any call may throw, or end the process.
  unsigned counterRegisters() const override { return 0; }
  bool endsThread(const CallBase & /*Call*/) const override { return false; }
  StringRef deviceLibrary() const override { return hostLibraryBitcode(); }
  void mayReadIndices(Function & /*F*/) const override {}
  bool variablesAreAllocations() const override { return false; }

  unsigned sharedAddressSpace() const override { return UINT_MAX; }
  std::optional<Index> indexIn(const Value & /*Value*/) const override {
    return std::nullopt;
  }
  CallInst *read(IRBuilderBase & /*B*/, Index /*ToRead*/) const override {
    return nullptr;
  }
  Intrinsic::ID dynamicSharedSize() const override {
    return Intrinsic::not_intrinsic;
  }
  Reach reachOf(const CallBase & /*Call*/) const override {
    return Reach::Anything;
  }
  bool isPartOfBarrier(const FenceInst & /*Fence*/) const override {
    return false;
  }
  bool isApproximate(const CallBase &Call) const override {
    return Call.isInlineAsm() ||
           isTranscendental(Call.getCalledFunction()->getName());
  }
  bool declaresNames(const Instruction & /*Inst*/) const override {
    return false;
  }
  Value *unknownZero(IRBuilderBase &B) const override {
    return throughAssembly(B, B.getInt32(0), "", "=r,0");
  }
  bool runsInClusters(const Function & /*Kernel*/) const override {
    return false;
  }
  void limit(Function & /*Kernel*/, unsigned /*Threads*/,
             unsigned /*Registers*/) const override {}
  void disregardOccupancy(Function & /*Kernel*/) const override {}
};

} // namespace

const GpuTarget &hostDeviceTarget() {
  static const HostDeviceTarget Target;
  return Target;
}

} // namespace warpheat
