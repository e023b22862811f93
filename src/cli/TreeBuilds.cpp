// Builds by the user's own shell command. Each Clang or nvcc that it starts
// becomes the launcher (launcher/Intercept.cpp), which follows orders
// (launcher/Orders.h).
//
// The first build runs the command as it is, which brings the tree up to date.
// It then runs it again with the compiled files that need the flags looking out
// of date, and so learns which objects those are. To change the flags is then
// to remove those and to build again. Where make knows only a stamp, and would
// not miss the object, its source looks changed. Where that is not enough,
// --clean comes first.

#include "cli/Builds.h"

#include "cli/GeneratedFiles.h"
#include "launcher/InterceptProtocol.h"
#include "launcher/Orders.h"
#include "support/Messages.h"
#include "support/Signals.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <set>

using namespace llvm;

namespace warpheat {

static constexpr char GpuSources[] = "/*.cu/*.hip/";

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
  Error undo() override;

private:
  /// The keys of some compiles of device code.
  using Keys = std::set<std::string>;

  Error claimTree();
  void addWatch(Environment &Variables) const;
  Expected<size_t> removeOutputs();
  Expected<Keys> compiled();
  Error runShell(Environment Variables);
  Error buildAll();
  Error buildAgain();
  Expected<Keys> build(bool Forced);
  Error switchTo(StringRef Name);
  Error buildAsUser();

  std::map<std::string, std::pair<Orders, Environment>, std::less<>> Known;
  std::string Current;
  /// False if the last build failed.
  bool IsWhole = false;
  unsigned NumMade = 0;
  Keys Usual;
  bool MustForce = false;
  bool HasStamps = false;
  bool HasCodeObject = false;
  const std::string StartedAt = now();
  std::set<std::string> Sources;
  GeneratedFiles Generated{Scratch};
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
  Variables.insert(
      {{InterceptVariable, warpheatPath()},
       {OrdersVariable, formatv("{0}", json::Value(Own))},
       {LinkAlsoVariable, joinPath(Own.Store, ProfileRuntimeName)},
       // A run may build too, as `make check` does.
       {ChangedAtVariable, StartedAt},
       {OutdatedVariable,
        asText(Own.CoversHost ? Outdated::ClangFiles : Outdated::GpuFiles)},
       // It cannot see the flags, so it must neither answer nor learn.
       {"CCACHE_DISABLE", "1"}});
}

Expected<size_t> TreeBuilds::removeOutputs() {
  const std::string Folder = Scratch.file("receipts");
  if (Error Failure = makeFolder(Folder))
    return Failure;
  Expected<std::vector<Receipt>> Receipts = readReceipts(Folder);
  if (!Receipts)
    return Receipts.takeError();
  size_t Removed = 0;
  for (const Receipt &Made : *Receipts) {
    Sources.insert(Made.Sources.begin(), Made.Sources.end());
    for (const std::string &Output : Made.Outputs) {
      Removed += sys::fs::exists(Output) ? 1 : 0;
      if (const std::error_code Cause = sys::fs::remove(Output))
        return failure("cannot remove {0}: {1}", Output, Cause.message());
    }
  }
  std::ignore = sys::fs::remove_directories(Folder);
  if (Error Failure = makeFolder(Folder))
    return Failure;
  return Removed;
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

/// Has everything compiled that depends on the flags.
Error TreeBuilds::buildAll() {
  Environment Changed = {{ChangedAtVariable, now()}};
  auto Force = [&] { return runShell(Changed); };
  if (!Given.Clean.empty()) {
    Environment Watched;
    addWatch(Watched);
    if (Error Failure = runQuietly("clean", {"/bin/sh", "-c", Given.Clean},
                                   Watched, Given.Clean, Restores))
      return Failure;
    return Generated.observe(Force);
  }
  if (Error Failure = Generated.observe(
          [&] { return runShell({{ChangedAtVariable, "0"}}); }))
    return Failure;
  if (Error Failure = Generated.protect(Force))
    return Failure;
  Expected<Keys> Seen = compiled();
  if (!Seen || !Seen->empty())
    return Seen.takeError();
  // A makefile may know only a stamp, and not the object.
  HasStamps = true;
  Changed[ChangedNamesVariable] = GpuSources;
  return Generated.protect(Force);
}

/// Has the objects compiled again that removeOutputs removed.
Error TreeBuilds::buildAgain() {
  const Environment Changed = {
      {ChangedAtVariable, now()},
      {OutdatedVariable, asText(Outdated::GpuLinks)},
      {ChangedNamesVariable,
       "/" + join(Sources, "/") + (HasStamps ? GpuSources : "/")}};
  return Generated.protect([&] { return runShell(Changed); });
}

Expected<TreeBuilds::Keys> TreeBuilds::build(bool Forced) {
  if (Error Failure = removeOutputs().takeError())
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
  Usual = std::move(Seen);
  IsWhole = true;
  return Error::success();
}

Error TreeBuilds::make(StringRef Name, const Recipe &How) {
  if (Error Failure = NumMade == 0 ? claimTree() : Error::success())
    return Failure;
  Orders Own = {.Flags = How.Flags,
                .CoversHost = How.CoversHost,
                .Options = How.Options,
                .Store = Scratch.file("store" + utostr(++NumMade)),
                .Receipts = Scratch.file("receipts")};
  Own.Options.Device = Given.Device;
  if (Error Failure = makeFolder(Own.Store))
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
  Environment Variables;
  addWatch(Variables);
  for (const char *Own : {ProfileVariable, DeviceVariable})
    Variables[Own] = sys::Process::GetEnv(Own).value_or("");
  return Generated.protect([&] {
    return runQuietly("plain", {"/bin/sh", "-c", Given.Shell}, Variables,
                      Given.Shell, /*Restores=*/true);
  });
}

Error TreeBuilds::undo() {
  Expected<size_t> Removed = removeOutputs();
  if (!Removed)
    return Removed.takeError();
  if (Error Failure = Generated.restoreOriginals())
    return Failure;
  // The user's next build would rebuild the generators, and run their rules.
  if (Generated.hasProtected()) {
    say("building plainly again, so that the generated files stay as they are");
    return buildAsUser();
  }
  if (!Usual.empty() || *Removed != 0)
    say("removed {0}; what was linked from such files is instrumented until "
        "you build again, from clean if the build finds nothing to do",
        counted(*Removed, "instrumented file"));
  return Error::success();
}

std::unique_ptr<Builds> treeBuilds(const BuildCommand &Given,
                                   const ScratchFolder &Scratch) {
  return std::make_unique<TreeBuilds>(Given, Scratch);
}

} // namespace warpheat
