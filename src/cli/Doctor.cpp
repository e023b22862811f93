#include "cli/Doctor.h"

#include "launcher/Launcher.h"
#include "launcher/nvcc/Options.h"
#include "profile/Counts.h"
#include "report/Table.h"
#include "support/Files.h"
#include "support/Messages.h"
#include "support/Process.h"
#include "tune/Gpu.h"
#include "tune/Workload.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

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

namespace {

/// Each check returns what it found, and needs the ones before it.
class Doctor {
public:
  Doctor(std::string Compiler, const ScratchFolder &Scratch)
      : Compiler(std::move(Compiler)), Scratch(Scratch) {}

  bool triesNvcc() const { return isNvcc({Compiler}); }
  Expected<std::string> checkNvcc();
  Expected<std::string> checkGpu();
  Expected<std::string> checkCompiler();
  Expected<std::string> checkToolkit();
  Expected<std::string> checkCpuDevice();
  Expected<std::string> checkBuild(StringRef Device);
  Expected<std::string> checkCounts();
  Expected<std::string> checkTiming();

private:
  Error runProbe(const Environment &Variables);

  std::string Compiler;
  const ScratchFolder &Scratch;
  std::string Target = "sm_90";
  bool IsAmd = false;
  std::string CompilerReport;
  std::string Toolkit;
};

} // namespace

Expected<std::string> Doctor::checkGpu() {
  Expected<std::vector<Gpu>> Gpus = findGpus();
  if (!Gpus)
    return failure(
        "{0}; kernels can run on the CPU device, but cannot be timed",
        toString(Gpus.takeError()));
  Target = Gpus->front().Target;
  IsAmd = Gpus->front().isAmd();
  return formatv("{0} (--offload-arch={1})", Gpus->front().Name, Target);
}

Expected<std::string> Doctor::checkNvcc() {
  Workload Ask({.Runs = {quoted({Compiler, "--version"}) + " >&2"}}, Scratch);
  if (errorToBool(Ask.run({})))
    return failure("{0} does not run; put the toolkit's bin folder in PATH",
                   Compiler);
  const std::string Printed = Ask.errors();
  return Compiler + ": CUDA " +
         StringRef(Printed).split("release ").second.split(',').first.str();
}

Expected<std::string> Doctor::checkCompiler() {
  Workload Ask({.Runs = {quoted({Compiler, "-v"})}}, Scratch);
  const bool Ran = !errorToBool(Ask.run({}));
  CompilerReport = Ask.errors();
  if (!Ran ||
      !StringRef(CompilerReport)
           .contains(formatv("clang version {0}.", LLVM_VERSION_MAJOR).str()))
    return failure("{0} {1} Clang {2}; install clang-{2}, or name it with "
                   "--compiler",
                   Compiler, Ran ? "is not" : "does not run, and must be",
                   LLVM_VERSION_MAJOR);
  return Compiler + ": " + StringRef(CompilerReport).split('\n').first.str();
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
    return failure("Clang finds no CUDA toolkit; install one, and put its bin "
                   "folder in PATH");
  // Clang 22 predates CUDA 13, which moved Thrust and CUB.
  const std::string Cccl = joinPath(Toolkit, "include/cccl");
  if (!sys::fs::exists(Cccl))
    return Toolkit;
  return formatv("{0} (pass -Wno-unknown-cuda-version, and for Thrust or CUB "
                 "-isystem {1})",
                 Toolkit, Cccl);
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
                                        "-lcudart_static"});
  if (Error Failure = Workload({.Runs = {quoted(Build)}}, Scratch).run({}))
    return Failure;
  return "device code for " + Target + " builds with counters";
}

Error Doctor::runProbe(const Environment &Variables) {
  return Workload({.Runs = {quoted({Scratch.file("probe")})}}, Scratch)
      .run(Variables);
}

Expected<std::string> Doctor::checkCounts() {
  if (Error Failure =
          runProbe({{"LLVM_PROFILE_FILE", Scratch.file("profraw")}}))
    return Failure;
  const std::string Path = Scratch.file(Target + ".profraw");
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes;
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
  return "a kernel's threads are counted exactly";
}

Expected<std::string> Doctor::checkCpuDevice() {
  if (Error Failure = checkBuild("cpu").takeError())
    return Failure;
  return checkCounts();
}

Expected<std::string> Doctor::checkTiming() {
  if (Error Failure = IsAmd ? Error::success() : checkTimer())
    return Failure;
  if (Error Failure = timeKernels([&](Environment Variables) {
                        Variables["LLVM_PROFILE_FILE"] = "/dev/null";
                        if (IsAmd)
                          addPreload(Variables,
                                     Scratch.library("hip-timer.so"));
                        return runProbe(Variables);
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
  auto Passes = [&](StringRef Name, Expected<std::string> Found) {
    const bool Passed = static_cast<bool>(Found);
    Rows.push_back({Passed ? "ok" : "NO", Name.str(),
                    Passed ? *Found : toString(Found.takeError())});
    return Passed;
  };

  Doctor Checks(Compiler, *Scratch);
  const bool HasGpu = Passes("GPU", Checks.checkGpu());
  const bool Healthy =
      (Checks.triesNvcc() ? Passes("toolkit", Checks.checkNvcc())
                          : Passes("compiler", Checks.checkCompiler()) &&
                                Passes("toolkit", Checks.checkToolkit())) &&
      Passes("CPU device", Checks.checkCpuDevice()) &&
      Passes("build", Checks.checkBuild("gpu")) &&
      (!HasGpu || (Passes("training", Checks.checkCounts()) &&
                   Passes("optimize", Checks.checkTiming())));
  printTable(outs(), "lll", Rows);
  outs().flush();
  return Healthy ? Error::success()
                 : failure("mend the last line above, and run doctor again");
}

} // namespace warpheat
