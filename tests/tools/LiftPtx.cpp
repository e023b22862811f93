// Shows what the lifter makes of a PTX file, for tests and for debugging.
//
//   lift-ptx FILE           each kernel's IR, as the variant passes get it
//   lift-ptx --whole FILE   the IR that the CPU device gets
//   lift-ptx --graft FILE   the PTX, with a copy of each kernel that has been
//                           lifted, optimized and compiled again
//   lift-ptx --detach FILE  those copies in a module of their own
//   lift-ptx --hash FILE    each kernel's fingerprint
//   lift-ptx --describe FILE  each kernel's fields and side effects
//   lift-ptx --find=90 FILE the PTX for sm_90 in a fat binary or a cubin

#include "codegen/Compiler.h"
#include "codegen/Kernels.h"
#include "lift/Lift.h"
#include "ptx/Detach.h"
#include "ptx/Fingerprint.h"
#include "ptx/Graft.h"
#include "ptx/Images.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"

#include <deque>

using namespace llvm;
using namespace warpheat;

static cl::opt<std::string> Path(cl::Positional, cl::Required);
static cl::opt<bool> WholeModule("whole", cl::desc("Lift the module as one"));
static cl::opt<bool> Graft("graft", cl::desc("Add recompiled kernels"));
static cl::opt<bool> Detach("detach",
                            cl::desc("Print only recompiled kernels"));
static cl::opt<bool> Hash("hash", cl::desc("Print fingerprints"));
static cl::opt<bool> Describe("describe", cl::desc("Print fields and effects"));
static cl::opt<unsigned> Find("find", cl::desc("Extract the PTX for this GPU"));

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

static Error printDetached(const ptx::Module &Ptx,
                           ArrayRef<const ptx::Module *> Copies) {
  // Grafting onto an empty module joins the copies.
  const ptx::Module Empty = cantFail(ptx::Module::parse(Ptx.Preamble));
  Expected<ptx::Detached> Standalone =
      ptx::detach(Ptx, cantFail(ptx::Module::parse(ptx::graft(Empty, Copies))));
  if (!Standalone)
    return Standalone.takeError();
  outs() << "// Globals: " << join(Standalone->Globals, " ") << '\n'
         << "// Constants: " << join(Standalone->Constants, " ") << '\n'
         << Standalone->Text;
  return Error::success();
}

int main(int NumWords, char **Words) {
  cl::ParseCommandLineOptions(NumWords, Words);
  const ExitOnError Check("lift-ptx: ");
  if (Find != 0) {
    outs() << Check(ptx::findPtx(Check(readFile(Path)), Find));
    return 0;
  }
  const ptx::Module Ptx = Check(ptx::Module::read(Path));
  if (Hash) {
    for (const ptx::Symbol *Kernel : Ptx.kernels())
      outs() << ptx::fingerprint(Ptx, *Kernel) << ' ' << Kernel->Name << '\n';
    return 0;
  }
  if (Describe) {
    outs() << formatv("{0:1}\n",
                      asJson(codegen::listFields(Ptx, Ptx.kernels())));
    return 0;
  }
  LLVMContext Context;
  if (WholeModule) {
    Check(print(lift::liftModule(Ptx, Context)));
    return 0;
  }
  const lift::KernelLifter Lifter(Ptx);
  std::deque<ptx::Module> Copies;
  int Status = 0;
  for (const ptx::Symbol *Kernel : Ptx.kernels()) {
    Expected<std::unique_ptr<Module>> Lifted = Lifter.lift(*Kernel, Context);
    if (Error Failure = (Graft || Detach) && Lifted
                            ? recompile(Ptx, *Kernel, **Lifted, Copies)
                            : print(std::move(Lifted))) {
      errs() << Kernel->Name << ": " << toString(std::move(Failure)) << '\n';
      Status = 1;
    }
  }
  const SmallVector<const ptx::Module *> CopyPointers(
      make_pointer_range(Copies));
  if (Graft)
    outs() << ptx::graft(Ptx, CopyPointers);
  if (Detach)
    Check(printDetached(Ptx, CopyPointers));
  return Status;
}
