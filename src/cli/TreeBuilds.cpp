// Builds by the user's own shell command. Each Clang or nvcc that it starts
// becomes the launcher (launcher/Intercept.cpp), which follows orders
// (launcher/Orders.h).
//
// The first build compiles everything, and tells which objects depend on the
// flags. To change the flags is then to remove those, to make their sources
// look changed, and to build again. Where that is not enough, --clean comes
// first.

#include "cli/Builds.h"

#include "launcher/InterceptProtocol.h"
#include "launcher/Orders.h"
#include "support/Messages.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <set>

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
  Error install(StringRef Name) override;
  void addVariables(Environment &Variables) const override;
  Expected<std::vector<Mapping>> mappings() override;
  Expected<std::vector<std::string>> objects() override {
    return findFiles(Known.at(Current).first.Store, StoredOutputSuffix);
  }
  Error undo() override;

private:
  /// The keys of some compiles of device code.
  using Keys = std::set<std::string>;

  Expected<size_t> removeOutputs();
  Error runShell(const Environment &Variables);
  Expected<Keys> build(bool Forced);

  std::map<std::string, std::pair<Orders, Environment>, std::less<>> Known;
  std::string Current;
  /// False if the last build failed.
  bool IsWhole = false;
  unsigned NumMade = 0;
  Keys Usual;
  bool MustForce = false;
  bool HasCodeObject = false;
  const std::string StartedAt = now();
  std::set<std::string> Sources;
};

} // namespace

static std::string extended(const char *Variable, const Twine &Added) {
  return (sys::Process::GetEnv(Variable).value_or("") + " " + Added).str();
}

void TreeBuilds::addVariables(Environment &Variables) const {
  const auto &[Own, Extra] = Known.at(Current);
  Variables.insert(Extra.begin(), Extra.end());
  addPreload(Variables, Scratch.library("intercept.so"));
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
       {"ASAN_OPTIONS", extended("ASAN_OPTIONS", "verify_asan_link_order=0")},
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

Error TreeBuilds::runShell(const Environment &Variables) {
  Environment All = Variables;
  addVariables(All);
  return runQuietly(Current, {"/bin/sh", "-c", Given.Shell}, All, Given.Shell);
}

Expected<TreeBuilds::Keys> TreeBuilds::build(bool Forced) {
  if (Error Failure = removeOutputs().takeError())
    return Failure;
  Environment Changed = {{ChangedAtVariable, now()}};
  if (!Forced) {
    Changed[ChangedNamesVariable] = "/" + join(Sources, "/") + "/";
  } else if (Error Failure =
                 Given.Clean.empty()
                     // A generated source must not look new while it is stale.
                     ? runShell({{ChangedAtVariable, "0"}})
                     : runQuietly("clean", {"/bin/sh", "-c", Given.Clean}, {},
                                  Given.Clean)) {
    return Failure;
  }
  if (Error Failure = runShell(Changed))
    return Failure;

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

Error TreeBuilds::install(StringRef Name) {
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
  return install(Name);
}

Expected<std::vector<Mapping>> TreeBuilds::mappings() {
  Expected<std::string> Bytes = gatherMappings(Known.at(Current).first.Store);
  if (!Bytes)
    return Bytes.takeError();
  return decodeMappings(*Bytes);
}

Error TreeBuilds::undo() {
  Expected<size_t> Removed = removeOutputs();
  if (!Removed)
    return Removed.takeError();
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
