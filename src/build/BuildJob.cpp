#include "build/BuildJob.h"

#include "build/Store.h"
#include "launcher/Compilers.h"
#include "launcher/Launcher.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

/// CMake tries out its compilers below CMakeFiles, and those are no part of the
/// project. But FindCUDA compiles a target there too, in NAME.dir.
static bool isCmakeProbe(StringRef Folder) {
  const StringRef Below = Folder.split("/CMakeFiles/").second;
  return !Below.empty() && !Below.split('/').first.ends_with(".dir");
}

/// Keeps the compiler that the launcher starts from becoming a launcher again.
/// GCC's assembler and linker are still watched, as they are without `cover`.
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
  if (Path.empty())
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
