// A stand-in for a GPU, so that the lowering and the runtime are tested without
// one. Device memory is host memory, and a warp is a number of lanes that all
// do the same, run one after another; that is the worst case for overflow.

#ifndef WARPHEAT_TESTS_HOSTDEVICE_H
#define WARPHEAT_TESTS_HOSTDEVICE_H

#include "passes/target/GpuTarget.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"

namespace warpheat::test {

/// A target with an empty device library. defineDeviceLibrary supplies the
/// functions.
class StandInTarget : public GpuTarget {
public:
  explicit StandInTarget(unsigned WarpSize);
  unsigned warpSize() const override { return WarpSize; }
  unsigned globalAddressSpace() const override { return 0; }
  bool hasWarpSum(const llvm::Function & /*F*/) const override { return true; }
  unsigned counterRegisters() const override { return UINT_MAX; }
  bool endsThread(const llvm::CallBase & /*Call*/) const override {
    return false;
  }
  llvm::StringRef deviceLibrary() const override { return Bitcode; }
  void mayReadIndices(llvm::Function & /*F*/) const override {}
  bool variablesAreAllocations() const override { return false; }

  // Counting needs none of these.
  unsigned sharedAddressSpace() const override { return 0; }
  std::optional<Index> indexIn(const llvm::Value & /*Value*/) const override {
    return std::nullopt;
  }
  llvm::CallInst *read(llvm::IRBuilderBase & /*B*/,
                       Index /*ToRead*/) const override {
    return nullptr;
  }
  llvm::Intrinsic::ID dynamicSharedSize() const override {
    return llvm::Intrinsic::not_intrinsic;
  }
  void disregardOccupancy(llvm::Function & /*Kernel*/) const override {}
  bool declaresNames(const llvm::Instruction & /*Inst*/) const override {
    return false;
  }
  Reach reachOf(const llvm::CallBase & /*Call*/) const override {
    return Reach::Anything;
  }
  bool isPartOfBarrier(const llvm::FenceInst & /*Fence*/) const override {
    return false;
  }
  bool isApproximate(const llvm::CallBase & /*Call*/) const override {
    return true;
  }
  llvm::Value *unknownZero(llvm::IRBuilderBase & /*B*/) const override {
    return nullptr;
  }
  bool runsInClusters(const llvm::Function & /*Kernel*/) const override {
    return false;
  }
  void limit(llvm::Function & /*Kernel*/, unsigned /*Threads*/,
             unsigned /*Registers*/) const override {}

private:
  unsigned WarpSize;
  std::string Bitcode;
};

template <typename F>
void define(llvm::orc::LLJIT &Jit, llvm::StringRef Name, F *Body) {
  using namespace llvm;
  cantFail(Jit.getMainJITDylib().define(orc::absoluteSymbols(
      {{Jit.mangleAndIntern(Name),
        {orc::ExecutorAddr::fromPtr(Body), JITSymbolFlags::Exported}}})));
}

void defineDeviceLibrary(llvm::orc::LLJIT &Jit);

/// Runs \p Thread for each lane of one warp, on a multiprocessor of its own.
void runWarp(unsigned Lanes, llvm::function_ref<void()> Thread);

/// Returns the allocations that the device reports, as sizes by address.
std::map<uint64_t, size_t> &allocations();

} // namespace warpheat::test

#endif
