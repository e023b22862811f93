#include "build/BuildJob.h"

#include "build/Store.h"
#include "launcher/Compilers.h"
#include "launcher/Launcher.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

/// Returns true if CMake is testing a compiler in this folder. It does so below
/// CMakeFiles, and such compiles are not part of the project. FindCUDA compiles
/// real targets there too, but in NAME.dir.
static bool isCmakeProbe(StringRef Folder) {
  const StringRef Below = Folder.split("/CMakeFiles/").second;
  return !Below.empty() && !Below.split('/').first.ends_with(".dir");
}

/// Prevents the compiler that this launcher starts from being intercepted
/// again. GCC's assembler and linker are still intercepted, as they are when
/// the build runs GCC without the launcher.
static Error stopIntercepting(BuildJob Job, StringRef JobPath, bool IsGcc) {
  Job.Intercept.Compilers =
      IsGcc ? Intercepted::GpuCompilers : Intercepted::None;
  Job.Mode = IsGcc ? CompileMode::Stored : CompileMode::AsUser;
  Expected<std::string> Path =
      writeJobFile(sys::path::parent_path(JobPath), Job);
  if (Path)
    setenv(BuildJobVariable, Path->c_str(), /*replace=*/1);
  return Path.takeError();
}

Expected<int> launchInAnyBuild(const Command &Words,
                               const LaunchOptions &Options) {
  const std::string Path = StringRef(std::getenv(BuildJobVariable)).str();
  // A daemon that a build has started may outlive the job.
  if (!sys::fs::exists(Path))
    return launch(Words, Options);
  BuildJob Job;
  if (Error Failure = readJobFile(Path, Job))
    return Failure;
  if (Job.Mode == CompileMode::AsUser)
    return launch(Words, Options);
  if (Job.Mode == CompileMode::Direct) {
    // The job's options are added to those of the command line.
    Job = {.Options = Options};
    if (Error Failure = readJobFile(Path, Job))
      return Failure;
    return launch(Words, Job.Options);
  }

  const bool IsGcc = coversWithGcc(Words, Job);
  if (Error Failure = stopIntercepting(Job, Path, IsGcc))
    return Failure;
  if (!isCmakeProbe(absolutePath("")))
    return compileThroughStore(Words, std::move(Job));
  return IsGcc ? Expected<int>(execute(Words))
               : launch(Words, isNvcc(Words) ? LaunchOptions() : Job.Options);
}

} // namespace warpheat
