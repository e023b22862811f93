#include "workflow/Doctor.h"

#include "abi/Rehearsal.h"
#include "launcher/Compilers.h"
#include "launcher/LaunchOptions.h"
#include "profile/Counts.h"
#include "report/Table.h"
#include "support/Files.h"
#include "support/Messages.h"
#include "support/Process.h"
#include "support/Toolkits.h"
#include "tune/CudaTimer.h"
#include "tune/Workload.h"
#include "workflow/MissingPieces.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace warpheat {

static constexpr uint64_t ProbeThreads = 100;
static constexpr char ProbeSource[] = R"(
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define API(Name) hip##Name
#else
#define API(Name) cuda##Name
#endif
__global__ void probe() {{}
int main() {{
  probe<<<1, {0}>>>();
  auto Error = API(GetLastError)();
  if (Error != 0)
    __builtin_printf("%s\n", API(GetErrorString)(Error));
  return Error != 0;
}
)";

static constexpr char OpenMpProbeSource[] = R"(
void probe() {{}
int main() {{
#pragma omp target teams distribute parallel for
  for (int I = 0; I < {0}; ++I)
    probe();
}
)";

namespace {

/// Each check returns the text for its row of the table, and may depend on the
/// checks before it.
class Doctor {
public:
  Doctor(std::string Compiler, const ScratchFolder &Scratch)
      : Compiler(std::move(Compiler)), Scratch(Scratch) {}

  bool triesNvcc() const { return isNvcc({Compiler}); }
  bool triesAmd() const { return IsAmd; }
  Expected<std::string> checkNvcc();
  Expected<std::string> checkGpu();
  Expected<std::string> checkCupti();
  Expected<std::string> checkCompiler();
  Expected<std::string> checkOpenMp();
  Expected<std::string> checkToolkit();
  Expected<std::string> checkCpuDevice();
  Expected<std::string> checkBuild(StringRef Device);
  Expected<std::string> checkCounts();
  Expected<std::string> checkTiming();

private:
  Error build(const Command &Words, bool IsOpenMp = false);
  Error runProbe(RunSettings Settings);
  Error countProbe(StringRef CountsName, Environment Variables = {});
  Error tryOpenMp(const std::string &TargetFlag, StringRef Triple);

  std::string Compiler;
  const ScratchFolder &Scratch;
  std::vector<Gpu> Gpus;
  std::string Target = "sm_90";
  bool IsAmd = false;
  std::string CompilerReport;
  std::string Toolkit;
};

} // namespace

Expected<std::string> Doctor::checkGpu() {
  if (Error Missing = findGpus().moveInto(Gpus))
    return failure(
        "{0}; kernels can run on the CPU device, but cannot be timed",
        toString(std::move(Missing)));
  Target = Gpus.front().Target;
  IsAmd = Gpus.front().isAmd();
  return formatv("{0} (--offload-arch={1})", Gpus.front().Name, Target);
}

Expected<std::string> Doctor::checkCupti() {
  Expected<CudaTimer> Timer = chooseCudaTimer(Gpus, Scratch);
  if (!Timer)
    return Timer.takeError();
  return "kernels will be timed with " + Timer->Cupti;
}

Expected<std::string> Doctor::checkNvcc() {
  Workload Query({.Runs = {quoted({Compiler, "--version"}) + " >&2"}}, Scratch);
  if (errorToBool(Query.run({})))
    return failure("{0} does not run; put the toolkit's bin folder in PATH",
                   Compiler);
  Toolkit = toolkitOf(Compiler);
  const std::string Printed = Query.errors();
  return Compiler + ": CUDA " +
         StringRef(Printed).split("release ").second.split(',').first.str();
}

Expected<std::string> Doctor::checkCompiler() {
  Workload Query({.Runs = {quoted({Compiler, "-v"})}}, Scratch);
  const bool Ran = !errorToBool(Query.run({}));
  CompilerReport = Query.errors();
  // Any version is accepted here, since the later checks show whether it works.
  if (!Ran || !StringRef(CompilerReport).contains("clang version "))
    return failure(
        "{0} {1}; install clang-{2}, or name a Clang or nvcc with --compiler",
        Compiler, Ran ? "is not Clang" : "does not run", LLVM_VERSION_MAJOR);
  return Compiler + ": " + StringRef(CompilerReport).split('\n').first.str();
}

/// Returns an error that explains why Clang found no CUDA toolkit. Clang
/// ignores a toolkit that lacks libdevice or the include folder.
static Error explainToolkitNotFound() {
  std::string Toolkit = toolkitOf("ptxas");
  for (const std::string &Candidate :
       {toolkitOf("nvcc"), sys::Process::GetEnv("CUDA_HOME").value_or(""),
        std::string("/usr/local/cuda")})
    if (Toolkit.empty() && sys::fs::is_directory(Candidate))
      Toolkit = Candidate;
  if (Toolkit.empty())
    return failure("Clang finds no CUDA toolkit; install one, and put its bin "
                   "folder in PATH");
  if (const std::string Missing =
          missingFromToolkit(Toolkit, /*ForNvcc=*/false);
      !Missing.empty())
    return failure("{0}", Missing);
  if (!sys::fs::exists(joinPath(Toolkit, "include/cuda.h")))
    return failure("the toolkit {0} has no include/cuda.h, and Clang does not "
                   "look in its targets folder; make {0}/include a symbolic "
                   "link to targets/*/include, or use nvcc",
                   Toolkit);
  return failure("Clang does not find the toolkit {0}; put its bin folder in "
                 "PATH",
                 Toolkit);
}

Expected<std::string> Doctor::checkToolkit() {
  Toolkit = StringRef(CompilerReport)
                .split(IsAmd ? "Found HIP installation: "
                             : "Found CUDA installation: ")
                .second.split(", version")
                .first;
  if (Toolkit.empty() && IsAmd)
    return failure("Clang finds no HIP; install ROCm, and set ROCM_PATH to its "
                   "folder");
  if (Toolkit.empty())
    return explainToolkitNotFound();
  // Clang 22 predates CUDA 13, which moved Thrust and CUB.
  const std::string Cccl = joinPath(Toolkit, "include/cccl");
  if (!sys::fs::exists(Cccl))
    return Toolkit;
  return formatv("{0} (pass -Wno-unknown-cuda-version, and for Thrust or CUB "
                 "-isystem {1})",
                 Toolkit, Cccl);
}

/// Runs a compiler command. If it fails because a package is missing, the error
/// names that package.
Error Doctor::build(const Command &Words, bool IsOpenMp) {
  Workload Build({.Runs = {quoted(Words)}}, Scratch);
  Error Failure = Build.run({});
  if (!Failure || Build.errors().empty())
    return Failure;
  std::string Missing;
  if (IsOpenMp)
    Missing = missingForOpenMp(Build.errors());
  else if (!IsAmd)
    Missing = missingFromToolkit(Toolkit, triesNvcc(), Build.errors());
  if (Missing.empty())
    return Failure;
  consumeError(std::move(Failure));
  return failure("{0}", Missing);
}

Expected<std::string> Doctor::checkBuild(StringRef Device) {
  const std::string Source = Scratch.file(IsAmd ? "probe.hip" : "probe.cu");
  if (Error Failure =
          writeFile(Source, formatv(ProbeSource, ProbeThreads).str()))
    return Failure;
  Command Build = {warpheatPath(),
                   ("--device=" + Device).str(),
                   Compiler,
                   "-w",
                   "-O2",
                   "-fprofile-generate-gpu",
                   (triesNvcc() ? "-arch=" : "--offload-arch=") + Target,
                   Source,
                   "-o",
                   Scratch.file("probe")};
  if (!triesNvcc())
    append_range(Build, IsAmd ? Command{"-frtlib-add-rpath"}
                              : Command{"-L" + joinPath(Toolkit, "lib64"),
                                        "-L" + joinPath(Toolkit, "lib"),
                                        "-lcudart_static", "-ldl", "-lrt",
                                        "-lpthread"});
  if (Error Failure = build(Build))
    return Failure;
  return "device code for " + Target + " builds with counters";
}

Error Doctor::runProbe(RunSettings Settings) {
  return Workload({.Runs = {quoted({Scratch.file("probe")})}}, Scratch)
      .run(std::move(Settings));
}

/// Runs the probe, and checks its count of threads. \p CountsName is the
/// target's name as it appears in the names of raw files.
Error Doctor::countProbe(StringRef CountsName, Environment Variables) {
  const std::string Path = Scratch.file(CountsName + ".profraw");
  // The CPU device's counts must not be mistaken for the GPU's.
  std::ignore = sys::fs::remove(Path);
  Variables["LLVM_PROFILE_FILE"] = Scratch.file("profraw");
  if (Error Failure = runProbe({.Variables = std::move(Variables)}))
    return Failure;
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  uint64_t Threads = 0;
  if (Error Failure =
          readCounts(Path, *Bytes, [&](NamedInstrProfRecord &Record) {
            Threads +=
                Record.Name.contains("probev") ? Record.Counts.front() : 0;
          }).takeError())
    return Failure;
  if (Threads != ProbeThreads)
    return failure("counted {0} of {1} threads; please report this", Threads,
                   ProbeThreads);
  return Error::success();
}

Expected<std::string> Doctor::checkCounts() {
  if (Error Failure = countProbe(Target))
    return Failure;
  return "a kernel's threads are counted exactly";
}

Error Doctor::tryOpenMp(const std::string &TargetFlag, StringRef Triple) {
  const std::string Source = Scratch.file("probe.cpp");
  if (Error Failure =
          writeFile(Source, formatv(OpenMpProbeSource, ProbeThreads).str()))
    return Failure;
  if (Error Failure =
          build({warpheatPath(), "--device=gpu", Compiler, "-w", "-O2",
                 "-fopenmp", TargetFlag, "-fprofile-instr-generate-gpu", Source,
                 "-o", Scratch.file("probe")},
                /*IsOpenMp=*/true))
    return Failure;
  return countProbe(Triple, {{"OMP_TARGET_OFFLOAD", "mandatory"}});
}

Expected<std::string> Doctor::checkOpenMp() {
  const std::string Host = sys::getDefaultTargetTriple();
  if (Error Failure = tryOpenMp("-fopenmp-targets=" + Host, Host))
    return Failure;
  if (Gpus.empty())
    return "a region is counted exactly on the host device";
  if (Error Failure =
          tryOpenMp("--offload-arch=" + Target,
                    IsAmd ? "amdgcn-amd-amdhsa" : "nvptx64-nvidia-cuda"))
    return failure("it works on the host device, but not on the GPU: {0}",
                   toString(std::move(Failure)));
  return "a region is counted exactly on the host device and on the GPU";
}

Expected<std::string> Doctor::checkCpuDevice() {
  if (Error Failure = checkBuild("cpu").takeError())
    return Failure;
  return checkCounts();
}

Expected<std::string> Doctor::checkTiming() {
  Expected<CudaTimer> Timer =
      IsAmd ? CudaTimer() : chooseCudaTimer(Gpus, Scratch);
  if (!Timer)
    return Timer.takeError();
  if (Error Failure = timeKernels([&](RunSettings Settings) {
                        Environment &Variables = Settings.Variables;
                        Variables["LLVM_PROFILE_FILE"] = "/dev/null";
                        if (IsAmd)
                          addPreload(Variables,
                                     Scratch.library("hip-timer.so"));
                        else
                          Variables[abi::InjectionVariable] = Timer->Path;
                        return runProbe(std::move(Settings));
                      }).takeError())
    return Failure;
  return IsAmd ? "HIP's events time kernels" : "CUPTI times kernels";
}

std::string defaultCompiler() {
  for (const std::string &Name :
       {"clang++-" + std::to_string(LLVM_VERSION_MAJOR), std::string("nvcc")})
    if (sys::findProgramByName(Name))
      return Name;
  return "clang++";
}

Error doctor(const std::string &Compiler) {
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  std::vector<Row> Rows;
  auto Passes = [&](StringRef Name, Expected<std::string> Result) {
    const bool Passed = static_cast<bool>(Result);
    Rows.push_back({Passed ? "ok" : "NO", Name.str(),
                    Passed ? *Result : toString(Result.takeError())});
    return Passed;
  };

  noteToolkitsOf({Compiler});
  Doctor Checks(Compiler, *Scratch);
  const bool HasGpu = Passes("GPU", Checks.checkGpu());
  // These two are all that a program needs to be tuned without a build.
  if (!Checks.triesAmd()) {
    Passes("ptxas", findPtxas());
    Passes("CUPTI", Checks.checkCupti());
  }
  const bool HasCompiler = Checks.triesNvcc()
                               ? Passes("toolkit", Checks.checkNvcc())
                               : Passes("compiler", Checks.checkCompiler());
  if (HasCompiler && !Checks.triesNvcc())
    Passes("OpenMP", Checks.checkOpenMp());
  const bool Healthy =
      HasCompiler &&
      (Checks.triesNvcc() || Passes("toolkit", Checks.checkToolkit())) &&
      Passes("CPU device", Checks.checkCpuDevice()) &&
      Passes("build", Checks.checkBuild("gpu")) &&
      (!HasGpu || (Passes("training", Checks.checkCounts()) &&
                   Passes("optimize", Checks.checkTiming())));
  printTable(outs(), "lll", Rows);
  outs().flush();
  return Healthy ? Error::success()
                 : failure("fix the problem on the last line above, and run "
                           "doctor again");
}

} // namespace warpheat
