// Implements Builds for the user's own shell command. Each Clang or nvcc that
// it starts becomes the launcher (build/intercept/Intercept.cpp), which follows
// the BuildJob. Where host code is covered, so does each GCC.
//
// The first build runs the command as it is, which brings the tree up to date.
// It then runs the command again, with the compiled files that need the flags
// looking out of date, and so learns which objects depend on the flags. A later
// build changes the flags by removing those objects and running the command. If
// make knows only a stamp file, and would not miss the object, the source is
// made to look changed. If that is not enough, --clean runs first.
//
// Undoing restores the files that were rebuilt, and then runs the command as
// the user would, which remakes the other files and any copies of them.

#include "build/Builds.h"

#include "abi/LoadedModules.h"
#include "build/GeneratedFiles.h"
#include "build/ReusedObjects.h"
#include "build/Store.h"
#include "build/intercept/Products.h"
#include "support/Messages.h"
#include "support/Signals.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <set>
#include <sys/time.h>

using namespace llvm;

namespace warpheat {

static long now() {
  return std::chrono::system_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

namespace {

class TreeBuilds final : public Builds {
public:
  TreeBuilds(const BuildCommand &UserBuild, const ScratchFolder &Scratch)
      : Builds(UserBuild, Scratch) {}

  Error make(StringRef Name, const BuildConfig &Config) override;
  Error install(StringRef Name) override {
    // After a signal, the only caller is `optimize`, restoring the plain build.
    Restores = numSignals() != 0;
    return switchTo(Name);
  }
  Error addVariables(Environment &Variables) const override {
    return addVariables(Jobs.at(Current), Variables);
  }
  Expected<std::vector<Mapping>> mappings() override;
  Expected<std::vector<std::string>> objects() override {
    return findFiles(Jobs.at(Current).Store, StoredOutputSuffix);
  }
  std::vector<LeftOutFile> leftOut() const override {
    return Generated.leftOut();
  }
  Error undo() override;
  void keep() override { Generated.reportKept(); }

private:
  /// A set of CompileRecord keys, for compiles of device code.
  using Keys = std::set<std::string>;

  Error claimTree();
  Error addInterceptLibrary(BuildJob Job, Environment &Variables) const;
  Error addVariables(const BuildJob &Job, Environment &Variables) const;
  Error removeOutputs();
  Error clean();
  BuildJob forRebuild(BuildJob Job) const;
  Expected<Keys> recordedCompiles();
  Error runShell(const BuildJob &Job);
  Error buildAll();
  Error buildAgain();
  Expected<Keys> build(bool Forced);
  Error switchTo(StringRef Name);
  Error buildAsUser();
  void removeInstrumented(sys::TimePoint<> Before) const;

  std::map<std::string, BuildJob, std::less<>> Jobs;
  std::string Current;
  /// False if the last build failed.
  bool IsComplete = false;
  unsigned NumBuilds = 0;
  /// The compiles that the last complete build ran.
  Keys ExpectedCompiles;
  /// Set once a build has missed some of those compiles without --clean.
  bool MustForce = false;
  bool HasCodeObject = false;
  const sys::TimePoint<> Started = std::chrono::system_clock::now();
  /// Set once a build has brought the tree up to date.
  bool WasUpToDate = false;
  /// Set once an output has depended on the flags.
  bool HasCompiled = false;
  /// The sources of the outputs that make or ninja may know only by a stamp.
  std::set<std::string> Sources;
  /// Maps each such output to make's stamp file.
  std::map<std::string, std::string> Stamps;
  GeneratedFiles Generated{Scratch};
  ReusedObjects Reused;
  /// Whether builds run even after a signal; see RunOptions.
  bool Restores = false;
};

} // namespace

/// Claims the folders that are known before the build starts. The build
/// requests the others itself, but a command such as `rm -rf ../build` requests
/// nothing.
Error TreeBuilds::claimTree() {
  std::vector<std::string> Folders = {"./"};
  for (const std::string &Word :
       splitWords(UserBuild.Shell + " " + UserBuild.Clean))
    if (const StringRef Path = StringRef(Word).rtrim(';');
        sys::fs::is_directory(Path))
      Folders.push_back((Path + "/").str());
  if (Error Failure = Claimed.acquire(Folders))
    return Failure;
  return Claimed.serve(Scratch.file("requests"));
}

/// Preloads the library, which changes no compile unless \p Job says so.
Error TreeBuilds::addInterceptLibrary(BuildJob Job,
                                      Environment &Variables) const {
  addPreload(Variables, Scratch.library("intercept.so"));
  Generated.addTo(Job, Variables);
  Job.Intercept.RequestsFolder = Scratch.file("requests");
  return addJob(Job, Variables);
}

Error TreeBuilds::addVariables(const BuildJob &Job,
                               Environment &Variables) const {
  if (Error Failure = addInterceptLibrary(Job, Variables))
    return Failure;
  // The program that loads a HIP code object may come from any compiler.
  if (HasCodeObject)
    addPreload(Variables, Scratch.library("hip-modules.so"));
  if (HasCodeObject && UserBuild.onCpu()) {
    // The stubs in cpu-hip.so look for cpu.so in their own folder.
    Scratch.library("cpu.so");
    addPreload(Variables, Scratch.library("cpu-hip.so"));
  }
  // ccache cannot see the job's flags, so its cache must not be read or
  // written.
  Variables.insert({"CCACHE_DISABLE", "1"});
  return Error::success();
}

Error TreeBuilds::removeOutputs() {
  const std::string Folder = Scratch.file("records");
  if (Error Failure = makeFolder(Folder))
    return Failure;
  Expected<std::vector<CompileRecord>> Records = readRecords(Folder);
  if (!Records)
    return Records.takeError();
  for (const CompileRecord &Record : *Records) {
    HasCompiled = true;
    Sources.insert(Record.Sources.begin(), Record.Sources.end());
    for (const std::string &Output : Record.Outputs) {
      if (!Record.Stamp.empty() && sys::fs::exists(Output))
        Stamps[Output] = Record.Stamp;
      if (const std::error_code Cause = sys::fs::remove(Output))
        return failure("cannot remove {0}: {1}", Output, Cause.message());
    }
  }
  std::ignore = sys::fs::remove_directories(Folder);
  return makeFolder(Folder);
}

/// Returns \p Job, changed so that a build makes the removed outputs again.
/// Each link runs too, since its recipe may also copy the program.
BuildJob TreeBuilds::forRebuild(BuildJob Job) const {
  Job.Intercept.ChangedAt = now();
  Job.Intercept.Files = Outdated::GpuLinks;
  Job.Intercept.ChangedSources.assign(Sources.begin(), Sources.end());
  for (const std::string &Source : Sources)
    if (modificationTime(Source) > Started || !sys::fs::exists(Source))
      Job.Intercept.CopiedNames.emplace_back(sys::path::filename(Source));
  return Job;
}

/// Returns the compiles of device code since the outputs were last removed.
Expected<TreeBuilds::Keys> TreeBuilds::recordedCompiles() {
  Expected<std::vector<CompileRecord>> Records =
      readRecords(Scratch.file("records"));
  if (!Records)
    return Records.takeError();
  Keys Compiles;
  for (const CompileRecord &Record : *Records) {
    if (Record.HasDeviceCode)
      Compiles.insert(Record.Key);
    HasCodeObject |= Record.HasCodeObject;
  }
  return Compiles;
}

Error TreeBuilds::runShell(const BuildJob &Job) {
  Environment Variables;
  if (Error Failure = addVariables(Job, Variables))
    return Failure;
  return runQuietly(Current, {"/bin/sh", "-c", UserBuild.Shell}, Variables,
                    UserBuild.Shell, Restores);
}

Error TreeBuilds::clean() {
  Environment Variables;
  if (Error Failure =
          addInterceptLibrary({.Mode = CompileMode::AsUser}, Variables))
    return Failure;
  return runQuietly("clean", {"/bin/sh", "-c", UserBuild.Clean}, Variables,
                    UserBuild.Clean, Restores);
}

/// Compiles everything that depends on the flags.
Error TreeBuilds::buildAll() {
  auto RunAsIfChangedAt = [&](long Time) {
    BuildJob Job = Jobs.at(Current);
    Job.Intercept.ChangedAt = Time;
    return runShell(Job);
  };
  auto Force = [&, Time = now()] { return RunAsIfChangedAt(Time); };
  if (!UserBuild.Clean.empty()) {
    if (Error Failure = clean())
      return Failure;
    Error Failure = Generated.observe(Force);
    WasUpToDate = !Failure;
    return Failure;
  }
  if (Error Failure = Generated.observe([&] { return RunAsIfChangedAt(0); }))
    return Failure;
  WasUpToDate = true;
  return Generated.protect(Force);
}

/// Recompiles the objects that removeOutputs removed.
Error TreeBuilds::buildAgain() {
  const BuildJob Job = forRebuild(Jobs.at(Current));
  return Generated.protect([&] { return runShell(Job); });
}

Expected<TreeBuilds::Keys> TreeBuilds::build(bool Forced) {
  if (Error Failure = removeOutputs())
    return Failure;
  if (Error Failure = Forced ? buildAll() : buildAgain())
    return Failure;
  return recordedCompiles();
}

Error TreeBuilds::switchTo(StringRef Name) {
  if (IsComplete && Current == Name)
    return Error::success();
  Current = Name;
  IsComplete = false;
  const bool Forced = ExpectedCompiles.empty() || MustForce;
  Keys Compiles;
  if (Error Failure = build(Forced).moveInto(Compiles))
    return Failure;
  if (!Forced && !UserBuild.Clean.empty() &&
      !set_is_subset(ExpectedCompiles, Compiles)) {
    const size_t NumUnforced = Compiles.size();
    if (Error Failure = build(/*Forced=*/true).moveInto(Compiles))
      return Failure;
    // If --clean found no more, the missing compiles were a configure step's,
    // which runs only once.
    MustForce = Compiles.size() > NumUnforced;
  }
  if (Compiles.empty() && !UserBuild.Jit)
    return failure(
        "`{0}` compiled no GPU code with Clang or nvcc; it must compile the "
        "kernels on this machine, and needs --clean unless it runs make or "
        "ninja with rules that list their sources{1}",
        UserBuild.Shell,
        Jobs.at(Current).Options.ForCover
            ? "; for kernels that are compiled at run time, add --jit"
            : "");
  Generated.reportLeftOut();
  ExpectedCompiles = std::move(Compiles);
  IsComplete = true;
  return Error::success();
}

Error TreeBuilds::make(StringRef Name, const BuildConfig &Config) {
  if (Error Failure = NumBuilds == 0 ? claimTree() : Error::success())
    return Failure;
  BuildJob Job = {.Mode = CompileMode::Stored,
                  .Options = Config.Options,
                  .Flags = Config.Flags,
                  .Store = Scratch.file("store" + utostr(++NumBuilds)),
                  .RecordsFolder = Scratch.file("records")};
  Job.Options.OnCpu = UserBuild.onCpu();
  Job.Options.HostCounterRuntime = joinPath(Job.Store, ProfileRuntimeName);
  const bool CoversHost = Job.Options.CoversHost;
  Job.Intercept = {.Compilers = CoversHost ? Intercepted::AlsoGcc
                                           : Intercepted::GpuCompilers,
                   .Launcher = warpheatPath(),
                   .LinkAlso = Job.Options.HostCounterRuntime,
                   // A run may build too, as `make check` does.
                   .ChangedAt = Started.time_since_epoch().count(),
                   .Files =
                       CoversHost ? Outdated::HostFiles : Outdated::GpuFiles};
  if (Error Failure = makeFolder(Job.Store))
    return Failure;
  if (Error Failure = Reused.prepare(Config, Job.Store))
    return Failure;
  Jobs[Name.str()] = std::move(Job);
  IsComplete = false;
  Restores = false;
  return switchTo(Name);
}

Expected<std::vector<Mapping>> TreeBuilds::mappings() {
  Expected<std::string> Bytes = gatherMappings(Jobs.at(Current).Store);
  if (!Bytes)
    return Bytes.takeError();
  return decodeMappings(*Bytes);
}

/// Runs the command with no launcher, as the user would.
Error TreeBuilds::buildAsUser() {
  const BuildJob AsUser = {.Mode = CompileMode::AsUser};
  auto Build = [&](const BuildJob &Job) -> Error {
    Environment Variables;
    if (Error Failure = addInterceptLibrary(Job, Variables))
      return Failure;
    for (const char *Variable : {ProfileVariable, DeviceVariable})
      Variables[Variable] = sys::Process::GetEnv(Variable).value_or("");
    return runQuietly("plain", {"/bin/sh", "-c", UserBuild.Shell}, Variables,
                      UserBuild.Shell, /*Restores=*/true);
  };
  if (!UserBuild.Clean.empty()) {
    if (Error Failure = clean())
      return Failure;
    return Build(AsUser);
  }
  const BuildJob Changed = forRebuild(AsUser);
  if (Error Failure =
          joinErrors(Generated.protect([&] { return Build(Changed); }),
                     Generated.restoreOriginals()))
    return Failure;
  // The target of a skipped rule is now newer than the restored files, so the
  // build runs once more.
  return Generated.hasProtected()
             ? Generated.protect([&] { return Build(AsUser); })
             : Error::success();
}

static bool isInstrumented(const std::string &Path) {
  // A module that the program loads may be PTX text, or data in another file,
  // so its symbol is in no table.
  return Product::at(Path.c_str()).IsCovered ||
         StringRef(expectedToOptional(readFile(Path)).value_or(""))
             .contains(abi::LoadedSymbolPrefix);
}

/// Removes the instrumented files that nothing has replaced since \p Before,
/// such as programs that only the --run command builds.
void TreeBuilds::removeInstrumented(sys::TimePoint<> Before) const {
  // A stamp file must look out of date if its object has been removed.
  for (const auto &[Output, Stamp] : Stamps)
    if (!sys::fs::exists(Output) && modificationTime(Stamp) > Started) {
      const timeval LongAgo[] = {{.tv_sec = 1}, {.tv_sec = 1}};
      utimes(Stamp.c_str(), LongAgo);
    }
  size_t Removed = 0;
  for (const std::string &File : Generated.written())
    if (modificationTime(File) > Started && modificationTime(File) <= Before &&
        isInstrumented(File))
      Removed += sys::fs::remove(File) ? 0 : 1;
  if (Removed != 0)
    say("removed {0}, which your next build will make again",
        counted(Removed, "instrumented file"));
}

Error TreeBuilds::undo() {
  if (Error Failure = removeOutputs())
    return Failure;
  Generated.reportKept();
  Generated.reportLeftOut();
  if (Error Failure = Generated.restoreOriginals())
    return Failure;
  sys::TimePoint<> LastWritten;
  for (const std::string &File : Generated.written())
    LastWritten = std::max(LastWritten, modificationTime(File));
  // Do not make the user wait again for a build that failed or was interrupted.
  if (WasUpToDate && HasCompiled) {
    say("putting your own build back");
    // This is only a warning: the report is valid even if the plain build needs
    // a GPU and there is none.
    if (Error Failure = buildAsUser())
      say("{0}; do a clean build, since a copy of the program may be "
          "instrumented",
          toString(std::move(Failure)));
  }
  removeInstrumented(LastWritten);
  return Error::success();
}

std::unique_ptr<Builds> treeBuilds(const BuildCommand &UserBuild,
                                   const ScratchFolder &Scratch) {
  return std::make_unique<TreeBuilds>(UserBuild, Scratch);
}

} // namespace warpheat
