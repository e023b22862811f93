#include "support/Pipeline.h"

#include "support/Analyses.h"

using namespace llvm;

namespace warpheat {

void runPipeline(Module &M, StringRef Pipeline, TargetMachine *Machine) {
  PassBuilder Builder(Machine);
  Analyses Results(Builder);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(M, Results.Modules);
}

} // namespace warpheat
