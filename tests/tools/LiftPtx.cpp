// Shows what the lifter makes of a PTX file, for tests and for debugging.
//
//   lift-ptx FILE           each kernel's IR, as the variant passes get it
//   lift-ptx --whole FILE   the IR that the CPU device gets
//   lift-ptx --graft FILE   the PTX, with a copy of each kernel that has been
//                           lifted, optimized and compiled again

#include "codegen/Compiler.h"
#include "lift/Lift.h"
#include "ptx/Graft.h"
#include "support/Messages.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"

#include <deque>

using namespace llvm;
using namespace warpheat;

static cl::opt<std::string> Path(cl::Positional, cl::Required);
static cl::opt<bool> Whole("whole", cl::desc("Lift the module as one"));
static cl::opt<bool> Graft("graft", cl::desc("Add recompiled kernels"));

static Error print(Expected<std::unique_ptr<Module>> Lifted) {
  if (!Lifted)
    return Lifted.takeError();
  outs() << **Lifted;
  return verifyModule(**Lifted, &errs()) ? failure("malformed IR")
                                         : Error::success();
}

static Error recompile(const ptx::Module &Ptx, const ptx::Symbol &Kernel,
                       Module &Lifted, std::deque<ptx::Module> &Copies) {
  codegen::Compiler Nvptx(Ptx);
  Nvptx.prepare(Lifted);
  Function &Copy = *Lifted.getFunction(Kernel.Name);
  Copy.setName(Kernel.Name + "_lifted");
  Nvptx.simplification().run(Copy, Nvptx.analyses());
  Expected<std::string> Text =
      Nvptx.finish(Lifted, "$" + utostr(Copies.size()));
  return Text ? ptx::Module::parse(*Text).moveInto(Copies.emplace_back())
              : Text.takeError();
}

int main(int NumWords, char **Words) {
  cl::ParseCommandLineOptions(NumWords, Words);
  const ExitOnError Check("lift-ptx: ");
  const ptx::Module Ptx = Check(ptx::Module::read(Path));
  LLVMContext Context;
  if (Whole) {
    Check(print(lift::liftModule(Ptx, Context)));
    return 0;
  }
  const lift::KernelLifter Lifter(Ptx);
  std::deque<ptx::Module> Copies;
  int Status = 0;
  for (const ptx::Symbol *Kernel : Ptx.kernels()) {
    Expected<std::unique_ptr<Module>> Lifted = Lifter.lift(*Kernel, Context);
    if (Error Failure = Graft && Lifted
                            ? recompile(Ptx, *Kernel, **Lifted, Copies)
                            : print(std::move(Lifted))) {
      errs() << Kernel->Name << ": " << toString(std::move(Failure)) << '\n';
      Status = 1;
    }
  }
  if (Graft)
    outs() << ptx::graft(
        Ptx, SmallVector<const ptx::Module *>(make_pointer_range(Copies)));
  return Status;
}
