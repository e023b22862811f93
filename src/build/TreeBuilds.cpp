// Builds by the user's own shell command. Each Clang or nvcc that it starts
// becomes the launcher (build/intercept/Intercept.cpp), which follows the
// BuildJob. Where host code is covered, so does each GCC.
//
// The first build runs the command as it is, which brings the tree up to date.
// It then runs it again with the compiled files that need the flags looking out
// of date, and so learns which objects those are. To change the flags is then
// to remove those and to build again. Where make knows only a stamp, and would
// not miss the object, its source looks changed. Where that is not enough,
// --clean comes first.
//
// To undo it all is to put back the files that were rebuilt, and to run the
// command as the user would, which makes the rest and whatever copies them.

#include "build/Builds.h"

#include "abi/GcovFolder.h"
#include "abi/LoadedModules.h"
#include "build/GeneratedFiles.h"
#include "build/ReusedObjects.h"
#include "build/Store.h"
#include "support/Messages.h"
#include "support/Signals.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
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
  TreeBuilds(const BuildCommand &Given, const ScratchFolder &Scratch)
      : Builds(Given, Scratch) {}

  Error make(StringRef Name, const Recipe &How) override;
  Error install(StringRef Name) override {
    // After a signal, only `optimize` asks, to put the plain build back.
    Restores = numSignals() != 0;
    return switchTo(Name);
  }
  Error addVariables(Environment &Variables) const override {
    return addVariables(Known.at(Current), Variables);
  }
  Expected<std::vector<Mapping>> mappings() override;
  Expected<std::vector<std::string>> objects() override {
    return findFiles(Known.at(Current).Store, StoredOutputSuffix);
  }
  std::vector<LeftOutFile> leftOut() const override {
    return Generated.leftOut();
  }
  Error undo() override;
  void keep() override { Generated.reportKept(); }

private:
  /// The keys of some compiles of device code.
  using Keys = std::set<std::string>;

  Error claimTree();
  Error addWatch(BuildJob Job, Environment &Variables) const;
  Error addVariables(const BuildJob &Job, Environment &Variables) const;
  Error removeOutputs();
  Error clean();
  BuildJob forRebuild(BuildJob Job) const;
  Expected<Keys> compiled();
  Error runShell(const BuildJob &Job);
  Error buildAll();
  Error buildAgain();
  Expected<Keys> build(bool Forced);
  Error switchTo(StringRef Name);
  Error buildAsUser();
  void removeInstrumented(sys::TimePoint<> Before) const;

  std::map<std::string, BuildJob, std::less<>> Known;
  std::string Current;
  /// False if the last build failed.
  bool IsWhole = false;
  unsigned NumMade = 0;
  Keys Usual;
  bool MustForce = false;
  bool HasCodeObject = false;
  const sys::TimePoint<> Started = std::chrono::system_clock::now();
  /// Set once a build has brought the tree up to date.
  bool WasUpToDate = false;
  /// Set once an output has depended on the flags.
  bool HasCompiled = false;
  /// The sources of the outputs that make or ninja may know only by a stamp.
  std::set<std::string> Sources;
  /// make's stamp for each such output.
  std::map<std::string, std::string> Stamps;
  GeneratedFiles Generated{Scratch};
  ReusedObjects Reused;
  /// As in RunOptions.
  bool Restores = false;
};

} // namespace

static std::string extended(const char *Variable, const Twine &Added) {
  return (sys::Process::GetEnv(Variable).value_or("") + " " + Added).str();
}

/// Claims the folders that are known before the build starts. It asks for the
/// others itself, but a step such as `rm -rf ../build` does not ask.
Error TreeBuilds::claimTree() {
  std::vector<std::string> Folders = {"./"};
  for (const std::string &Word : splitWords(Given.Shell + " " + Given.Clean))
    if (const StringRef Path = StringRef(Word).rtrim(';');
        sys::fs::is_directory(Path))
      Folders.push_back((Path + "/").str());
  if (Error Failure = Claimed.take(Folders))
    return Failure;
  return Claimed.serve(Scratch.file("requests"));
}

/// Preloads the library, which changes no compile unless \p Job says so.
Error TreeBuilds::addWatch(BuildJob Job, Environment &Variables) const {
  addPreload(Variables, Scratch.library("intercept.so"));
  Variables.insert(
      {"ASAN_OPTIONS", extended("ASAN_OPTIONS", "verify_asan_link_order=0")});
  Generated.addTo(Job, Variables);
  Job.Intercept.RequestsFolder = Scratch.file("requests");
  return addJob(Job, Variables);
}

Error TreeBuilds::addVariables(const BuildJob &Job,
                               Environment &Variables) const {
  if (Error Failure = addWatch(Job, Variables))
    return Failure;
  // The program that loads it may come from any compiler.
  if (HasCodeObject)
    addPreload(Variables, Scratch.library("hip-modules.so"));
  if (HasCodeObject && Given.onCpu()) {
    // The stubs look for it beside themselves.
    Scratch.library("cpu.so");
    addPreload(Variables, Scratch.library("cpu-hip.so"));
  }
  // ccache cannot see the flags, so it must neither answer nor learn.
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
  for (const CompileRecord &Made : *Records) {
    HasCompiled = true;
    Sources.insert(Made.Sources.begin(), Made.Sources.end());
    for (const std::string &Output : Made.Outputs) {
      if (!Made.Stamp.empty() && sys::fs::exists(Output))
        Stamps[Output] = Made.Stamp;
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
  return Job;
}

/// Returns the compiles of device code since the outputs were last removed.
Expected<TreeBuilds::Keys> TreeBuilds::compiled() {
  Expected<std::vector<CompileRecord>> Records =
      readRecords(Scratch.file("records"));
  if (!Records)
    return Records.takeError();
  Keys Seen;
  for (const CompileRecord &Made : *Records) {
    if (Made.HasDeviceCode)
      Seen.insert(Made.Key);
    HasCodeObject |= Made.HasCodeObject;
  }
  return Seen;
}

Error TreeBuilds::runShell(const BuildJob &Job) {
  Environment Variables;
  if (Error Failure = addVariables(Job, Variables))
    return Failure;
  return runQuietly(Current, {"/bin/sh", "-c", Given.Shell}, Variables,
                    Given.Shell, Restores);
}

Error TreeBuilds::clean() {
  Environment Watched;
  if (Error Failure = addWatch({.Mode = CompileMode::AsUser}, Watched))
    return Failure;
  return runQuietly("clean", {"/bin/sh", "-c", Given.Clean}, Watched,
                    Given.Clean, Restores);
}

/// Has everything compiled that depends on the flags.
Error TreeBuilds::buildAll() {
  auto RunAsIfChangedAt = [&](long Time) {
    BuildJob Job = Known.at(Current);
    Job.Intercept.ChangedAt = Time;
    return runShell(Job);
  };
  auto Force = [&, Time = now()] { return RunAsIfChangedAt(Time); };
  if (!Given.Clean.empty()) {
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

/// Has the objects compiled again that removeOutputs removed.
Error TreeBuilds::buildAgain() {
  const BuildJob Job = forRebuild(Known.at(Current));
  return Generated.protect([&] { return runShell(Job); });
}

Expected<TreeBuilds::Keys> TreeBuilds::build(bool Forced) {
  if (Error Failure = removeOutputs())
    return Failure;
  if (Error Failure = Forced ? buildAll() : buildAgain())
    return Failure;
  return compiled();
}

Error TreeBuilds::switchTo(StringRef Name) {
  if (IsWhole && Current == Name)
    return Error::success();
  Current = Name;
  IsWhole = false;
  const bool Forced = Usual.empty() || MustForce;
  Keys Seen;
  if (Error Failure = build(Forced).moveInto(Seen))
    return Failure;
  if (!Forced && !Given.Clean.empty() && !set_is_subset(Usual, Seen)) {
    const size_t Unforced = Seen.size();
    if (Error Failure = build(/*Forced=*/true).moveInto(Seen))
      return Failure;
    // Or else the others were a configure step's, which runs once.
    MustForce = Seen.size() > Unforced;
  }
  if (Seen.empty())
    return failure(
        "`{0}` compiled no GPU code with Clang or nvcc; it must compile the "
        "kernels on this machine, and needs --clean unless it runs "
        "make or ninja",
        Given.Shell);
  Generated.reportLeftOut();
  Usual = std::move(Seen);
  IsWhole = true;
  return Error::success();
}

Error TreeBuilds::make(StringRef Name, const Recipe &How) {
  if (Error Failure = NumMade == 0 ? claimTree() : Error::success())
    return Failure;
  BuildJob Job = {.Mode = CompileMode::Stored,
                  .Options = How.Options,
                  .Flags = How.Flags,
                  .Store = Scratch.file("store" + utostr(++NumMade)),
                  .RecordsFolder = Scratch.file("records")};
  Job.Options.OnCpu = Given.onCpu();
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
  if (Error Failure = Reused.prepare(How, Job.Store))
    return Failure;
  Known[Name.str()] = std::move(Job);
  IsWhole = false;
  Restores = false;
  return switchTo(Name);
}

Expected<std::vector<Mapping>> TreeBuilds::mappings() {
  Expected<std::string> Bytes = gatherMappings(Known.at(Current).Store);
  if (!Bytes)
    return Bytes.takeError();
  return decodeMappings(*Bytes);
}

/// Runs the command with no launcher, as the user would.
Error TreeBuilds::buildAsUser() {
  const BuildJob AsUser = {.Mode = CompileMode::AsUser};
  auto Build = [&](const BuildJob &Job) -> Error {
    Environment Variables;
    if (Error Failure = addWatch(Job, Variables))
      return Failure;
    for (const char *Own : {ProfileVariable, DeviceVariable})
      Variables[Own] = sys::Process::GetEnv(Own).value_or("");
    return runQuietly("plain", {"/bin/sh", "-c", Given.Shell}, Variables,
                      Given.Shell, /*Restores=*/true);
  };
  if (!Given.Clean.empty()) {
    if (Error Failure = clean())
      return Failure;
    return Build(AsUser);
  }
  const BuildJob Changed = forRebuild(AsUser);
  if (Error Failure =
          joinErrors(Generated.protect([&] { return Build(Changed); }),
                     Generated.restoreOriginals()))
    return Failure;
  // The target of a skipped rule is newer than what has been put back.
  return Generated.hasProtected()
             ? Generated.protect([&] { return Build(AsUser); })
             : Error::success();
}

static bool hasCounters(StringRef Path) {
  const std::string Bytes = expectedToOptional(readFile(Path)).value_or("");
  return StringRef(Bytes).contains("profraw") ||
         StringRef(Bytes).contains(abi::GcovNotesName) ||
         StringRef(Bytes).contains(abi::LoadedSymbolPrefix);
}

/// Removes the programs with counters that nothing has replaced since \p
/// Before, such as those that only the run builds.
void TreeBuilds::removeInstrumented(sys::TimePoint<> Before) const {
  // A stamp must not stand for an object that has been removed.
  for (const auto &[Output, Stamp] : Stamps)
    if (!sys::fs::exists(Output) && changeTime(Stamp) > Started) {
      const timeval LongAgo[] = {{.tv_sec = 1}, {.tv_sec = 1}};
      utimes(Stamp.c_str(), LongAgo);
    }
  size_t Removed = 0;
  for (const std::string &File : Generated.written())
    if (changeTime(File) > Started && changeTime(File) <= Before &&
        hasCounters(File))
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
    LastWritten = std::max(LastWritten, changeTime(File));
  // Or else the user would wait for a build that failed, or that they stopped.
  if (WasUpToDate && HasCompiled) {
    say("putting your own build back");
    // The report stands, even if the plain build needs a GPU and has none.
    if (Error Failure = buildAsUser())
      say("{0}; build from clean, since a copy of the program may be "
          "instrumented",
          toString(std::move(Failure)));
  }
  removeInstrumented(LastWritten);
  return Error::success();
}

std::unique_ptr<Builds> treeBuilds(const BuildCommand &Given,
                                   const ScratchFolder &Scratch) {
  return std::make_unique<TreeBuilds>(Given, Scratch);
}

} // namespace warpheat
