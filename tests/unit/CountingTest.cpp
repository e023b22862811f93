// Runs random programs through the real passes and the real drain, and
// compares the raw image with counts that the programs kept for themselves.

#include "HostDevice.h"
#include "RandomProgram.h"
#include "passes/count/EmitManifest.h"
#include "passes/count/MarkCounters.h"
#include "profile/Counts.h"
#include "runtime/ModuleCounts.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <gtest/gtest.h>

#include <random>

using namespace llvm;
using namespace warpheat;
using namespace warpheat::test;

static std::mt19937 *Choices;
static unsigned ChoicesLeft;

static uint32_t choose(uint32_t Below) {
  if (ChoicesLeft == 0)
    return 0;
  --ChoicesLeft;
  return (*Choices)() % Below;
}

static void instrument(Module &M, unsigned Seed, const StandInTarget &Target,
                       CounterUpdate Update) {
  Function *Program = addRandomProgram(M, Seed);
  if (Seed % 3 != 0)
    Program->setCallingConv(CallingConv::PTX_Kernel);
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  M.getOrInsertGlobal(warpheat::abi::ModuleSymbolPrefix, Pointer)
      ->setInitializer(ConstantPointerNull::get(Pointer));
  CounterLayout Layout;
  markCounters(M, Target, Update, Layout);

  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PassBuilder Passes;
  Passes.registerModuleAnalyses(MAM);
  Passes.registerCGSCCAnalyses(CGAM);
  Passes.registerFunctionAnalyses(FAM);
  Passes.registerLoopAnalyses(LAM);
  Passes.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  if (Seed % 4 != 0)
    Passes
        .buildModuleSimplificationPipeline(OptimizationLevel::O3,
                                           ThinOrFullLTOPhase::None)
        .run(M, MAM);

  const CounterTable Table = lowerCounters(M, Target, Update, Layout, FAM);
  cantFail(emitManifest(M, Target, "sm_90", Layout, Table));
  Program->setCallingConv(CallingConv::C);
}

static std::vector<uint64_t> drainCounters(const void *Symbol) {
  runtime::ModuleCounts Counts;
  EXPECT_EQ(Counts.take(Symbol, nullptr), nullptr);
  std::string Image(reinterpret_cast<const char *>(&Counts.blankImage()),
                    Counts.blankImage().ImageSize);
  Counts.addTo(Image.data());
  std::vector<uint64_t> Counters;
  cantFail(readCounts("image", Image, [&](NamedInstrProfRecord &Record) {
    Counters = Record.Counts;
  }));
  return Counters;
}

static void checkProgram(unsigned Seed, unsigned WarpSize,
                         CounterUpdate Update) {
  SCOPED_TRACE("seed " + std::to_string(Seed));
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto Machine = cantFail(orc::JITTargetMachineBuilder::detectHost());
  Machine.setCodeGenOptLevel(CodeGenOptLevel::None);
  const auto Jit = cantFail(
      orc::LLJITBuilder().setJITTargetMachineBuilder(Machine).create());
  defineDeviceLibrary(*Jit);
  define(*Jit, "choose", choose);

  auto Context = std::make_unique<LLVMContext>();
  auto M = std::make_unique<Module>("random", *Context);
  M->setDataLayout(Jit->getDataLayout());
  instrument(*M, Seed, StandInTarget(WarpSize), Update);
  ASSERT_FALSE(verifyModule(*M, &errs()));
  cantFail(Jit->addIRModule({std::move(M), std::move(Context)}));
  auto *Program = cantFail(Jit->lookup("program")).toPtr<void(uint64_t *)>();
  const auto *Symbol =
      cantFail(Jit->lookup(warpheat::abi::ModuleSymbolPrefix)).toPtr<void *>();

  std::vector<uint64_t> Expected(RandomCounters);
  for (const unsigned Lanes : {WarpSize, 1U, 2U, 3U, 5U})
    runWarp(Lanes, [&] {
      std::mt19937 SameForEachLane(Seed + Lanes);
      Choices = &SameForEachLane;
      ChoicesLeft = 20000;
      Program(Expected.data());
      Choices = nullptr;
    });
  EXPECT_EQ(drainCounters(Symbol), Expected);
  EXPECT_EQ(drainCounters(Symbol), std::vector<uint64_t>(RandomCounters));
}

TEST(Counting, RegistersAreExact) {
  for (unsigned Seed = 0; Seed < 400; ++Seed)
    checkProgram(Seed, 32, CounterUpdate::Registers);
}

TEST(Counting, RegistersAreExactInWideWarps) {
  for (unsigned Seed = 400; Seed < 500; ++Seed)
    checkProgram(Seed, 64, CounterUpdate::Registers);
}

TEST(Counting, AtomicsAreExact) {
  for (unsigned Seed = 0; Seed < 10; ++Seed) {
    checkProgram(Seed, 32, CounterUpdate::WarpAtomics);
    checkProgram(Seed, 32, CounterUpdate::ThreadAtomics);
  }
}
