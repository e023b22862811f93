// Builds by the user's own shell command. Each Clang or nvcc that it starts
// becomes the launcher (launcher/Intercept.cpp), which follows orders
// (launcher/Orders.h). Where host code is covered, so does each GCC.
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

#include "cli/Builds.h"

#include "abi/GcovFolder.h"
#include "abi/LoadedModules.h"
#include "cli/GeneratedFiles.h"
#include "cli/ReusedObjects.h"
#include "launcher/InterceptProtocol.h"
#include "launcher/Orders.h"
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

static std::string now() {
  return itostr(std::chrono::system_clock::now().time_since_epoch() /
                std::chrono::nanoseconds(1));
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
  void addVariables(Environment &Variables) const override;
  Expected<std::vector<Mapping>> mappings() override;
  Expected<std::vector<std::string>> objects() override {
    return findFiles(Known.at(Current).first.Store, StoredOutputSuffix);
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
  void addWatch(Environment &Variables) const;
  Error removeOutputs();
  Error clean();
  Environment changesToRebuild() const;
  Expected<Keys> compiled();
  Error runShell(Environment Variables);
  Error buildAll();
  Error buildAgain();
  Expected<Keys> build(bool Forced);
  Error switchTo(StringRef Name);
  Error buildAsUser();
  void removeInstrumented(sys::TimePoint<> Before) const;

  std::map<std::string, std::pair<Orders, Environment>, std::less<>> Known;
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

/// Preloads the library, which by itself changes no compile.
void TreeBuilds::addWatch(Environment &Variables) const {
  addPreload(Variables, Scratch.library("intercept.so"));
  Generated.addVariables(Variables);
  Variables.insert(
      {{RequestsVariable, Scratch.file("requests")},
       {"ASAN_OPTIONS", extended("ASAN_OPTIONS", "verify_asan_link_order=0")}});
}

static std::string asText(Outdated Which) { return {static_cast<char>(Which)}; }

void TreeBuilds::addVariables(Environment &Variables) const {
  const auto &[Own, Extra] = Known.at(Current);
  Variables.insert(Extra.begin(), Extra.end());
  addWatch(Variables);
  // The program that loads it may come from any compiler.
  if (HasCodeObject)
    addPreload(Variables, Scratch.library("hip-modules.so"));
  if (HasCodeObject && Given.onCpu()) {
    // The stubs look for it beside themselves.
    Scratch.library("cpu.so");
    addPreload(Variables, Scratch.library("cpu-hip.so"));
  }
  if (Own.Options.CoversHost)
    Variables.insert({InterceptGccVariable, "1"});
  Variables.insert(
      {{InterceptVariable, warpheatPath()},
       {OrdersVariable, formatv("{0}", json::Value(Own))},
       {LinkAlsoVariable, joinPath(Own.Store, ProfileRuntimeName)},
       // A run may build too, as `make check` does.
       {ChangedAtVariable, itostr(Started.time_since_epoch().count())},
       {OutdatedVariable, asText(Own.Options.CoversHost ? Outdated::HostFiles
                                                        : Outdated::GpuFiles)},
       // It cannot see the flags, so it must neither answer nor learn.
       {"CCACHE_DISABLE", "1"}});
}

Error TreeBuilds::removeOutputs() {
  const std::string Folder = Scratch.file("receipts");
  if (Error Failure = makeFolder(Folder))
    return Failure;
  Expected<std::vector<Receipt>> Receipts = readReceipts(Folder);
  if (!Receipts)
    return Receipts.takeError();
  for (const Receipt &Made : *Receipts) {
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

/// Returns the variables that have a build make the removed outputs again. Each
/// link runs too, since its recipe may also copy the program.
Environment TreeBuilds::changesToRebuild() const {
  return {{ChangedAtVariable, now()},
          {OutdatedVariable, asText(Outdated::GpuLinks)},
          {ChangedNamesVariable, "/" + join(Sources, "/") + "/"}};
}

/// Returns the compiles of device code since the outputs were last removed.
Expected<TreeBuilds::Keys> TreeBuilds::compiled() {
  Expected<std::vector<Receipt>> Receipts =
      readReceipts(Scratch.file("receipts"));
  if (!Receipts)
    return Receipts.takeError();
  Keys Seen;
  for (const Receipt &Made : *Receipts) {
    if (Made.HasDeviceCode)
      Seen.insert(Made.Key);
    HasCodeObject |= Made.HasCodeObject;
  }
  return Seen;
}

Error TreeBuilds::runShell(Environment Variables) {
  addVariables(Variables);
  return runQuietly(Current, {"/bin/sh", "-c", Given.Shell}, Variables,
                    Given.Shell, Restores);
}

Error TreeBuilds::clean() {
  Environment Watched;
  addWatch(Watched);
  return runQuietly("clean", {"/bin/sh", "-c", Given.Clean}, Watched,
                    Given.Clean, Restores);
}

/// Has everything compiled that depends on the flags.
Error TreeBuilds::buildAll() {
  const Environment Changed = {{ChangedAtVariable, now()}};
  auto Force = [&] { return runShell(Changed); };
  if (!Given.Clean.empty()) {
    if (Error Failure = clean())
      return Failure;
    Error Failure = Generated.observe(Force);
    WasUpToDate = !Failure;
    return Failure;
  }
  if (Error Failure = Generated.observe(
          [&] { return runShell({{ChangedAtVariable, "0"}}); }))
    return Failure;
  WasUpToDate = true;
  return Generated.protect(Force);
}

/// Has the objects compiled again that removeOutputs removed.
Error TreeBuilds::buildAgain() {
  const Environment Changed = changesToRebuild();
  return Generated.protect([&] { return runShell(Changed); });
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
  Orders Own = {.Flags = How.Flags,
                .Options = How.Options,
                .Store = Scratch.file("store" + utostr(++NumMade)),
                .Receipts = Scratch.file("receipts")};
  Own.Options.Device = Given.Device;
  if (Error Failure = makeFolder(Own.Store))
    return Failure;
  if (Error Failure = Reused.prepare(How, Own.Store))
    return Failure;
  Known[Name.str()] = {Own, How.Variables};
  IsWhole = false;
  Restores = false;
  return switchTo(Name);
}

Expected<std::vector<Mapping>> TreeBuilds::mappings() {
  Expected<std::string> Bytes = gatherMappings(Known.at(Current).first.Store);
  if (!Bytes)
    return Bytes.takeError();
  return decodeMappings(*Bytes);
}

/// Runs the command with no launcher, as the user would.
Error TreeBuilds::buildAsUser() {
  auto Build = [&](Environment Variables) {
    addWatch(Variables);
    for (const char *Own : {ProfileVariable, DeviceVariable})
      Variables[Own] = sys::Process::GetEnv(Own).value_or("");
    return runQuietly("plain", {"/bin/sh", "-c", Given.Shell}, Variables,
                      Given.Shell, /*Restores=*/true);
  };
  if (!Given.Clean.empty()) {
    if (Error Failure = clean())
      return Failure;
    return Build({});
  }
  const Environment Changed = changesToRebuild();
  if (Error Failure =
          joinErrors(Generated.protect([&] { return Build(Changed); }),
                     Generated.restoreOriginals()))
    return Failure;
  // The target of a skipped rule is newer than what has been put back.
  return Generated.hasProtected() ? Generated.protect([&] { return Build({}); })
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
