#ifndef WARPHEAT_BUILD_BUILDS_H
#define WARPHEAT_BUILD_BUILDS_H

#include "build/BuildJob.h"
#include "build/Claims.h"
#include "profile/Mappings.h"
#include "support/Files.h"
#include "support/LeftOut.h"

namespace warpheat {

/// Where kernels run, as set by --device or WARPHEAT_DEVICE.
enum class Device : uint8_t { Unspecified, Gpu, Cpu };
constexpr const char *DeviceNames[] = {"", "gpu", "cpu"};

enum class BuildKind : uint8_t {
  /// The program is taken as it is.
  None,
  /// One compiler command makes the program.
  Compiler,
  /// A shell command, given with --build, runs any number of compilers.
  Shell
};

struct BuildCommand {
  BuildKind Kind = BuildKind::None;
  Command Compiler;
  std::string Shell;
  /// A command after which Shell compiles everything again. It may be empty.
  std::string Clean;
  /// The file that Compiler links.
  std::string Program;
  Device RunsOn = Device::Unspecified;
  /// Whether instrumented builds also measure divergence.
  bool Divergence = false;
  /// Whether `cover` includes what the run compiles or loads, so that the build
  /// need have no GPU code.
  bool Jit = false;

  /// Returns the words with which messages refer to the program.
  std::string describe() const {
    if (Kind == BuildKind::None)
      return "its own";
    return Kind == BuildKind::Shell ? "what `" + Shell + "` made" : Program;
  }
  bool onCpu() const { return RunsOn == Device::Cpu; }
};

/// What makes one build differ from the plain one.
struct BuildConfig {
  Command Flags;
  /// The device is not set here, but in the BuildCommand.
  LaunchOptions Options = {};
  /// If this is not empty, the flags affect only the files that define or use
  /// one of these symbols. Each symbol maps to a text that identifies its
  /// change, so that builds with equal texts can share an object.
  std::map<std::string, std::string> Changes;
};

/// Named builds of the user's program. One at a time is installed at the
/// program's usual path, since the user's commands look for it there. The first
/// build claims that path (build/Claims.h).
class Builds {
public:
  static std::unique_ptr<Builds> of(const BuildCommand &UserBuild,
                                    const ScratchFolder &Scratch);
  virtual ~Builds() = default;

  /// Makes a build, and leaves it installed.
  virtual llvm::Error make(llvm::StringRef Name, const BuildConfig &Config) = 0;
  /// Installs a build that was made earlier.
  virtual llvm::Error install(llvm::StringRef Name) = 0;
  /// Adds the environment variables that a run of the installed build needs.
  virtual llvm::Error addVariables(Environment & /*Variables*/) const {
    return llvm::Error::success();
  }
  /// Returns the device coverage mappings of the installed build.
  virtual llvm::Expected<std::vector<Mapping>> mappings() = 0;
  /// Returns the paths of copies of the compiler's outputs for that build.
  virtual llvm::Expected<std::vector<std::string>> objects() = 0;
  /// Returns the files with GPU code that were linked as the user had built
  /// them.
  virtual std::vector<LeftOutFile> leftOut() const = 0;
  /// Removes what was built, and restores the user's files where possible.
  virtual llvm::Error undo() = 0;
  /// Leaves the installed build to the user. Otherwise the destructor restores
  /// the file that a compiler command has replaced.
  virtual void keep() {}
  /// Returns what the last build printed.
  std::string log() const;

protected:
  Builds(BuildCommand UserBuild, const ScratchFolder &Scratch);

  /// Writes the job's file, and names it in \p Variables.
  llvm::Error addJob(const BuildJob &Job, Environment &Variables) const;
  /// Runs a build command. Of its output, only Warpheat's own messages are
  /// printed, unless it fails. \p ShownCommand is the command as the user knows
  /// it. For \p Restores, see RunOptions.
  llvm::Error runQuietly(llvm::StringRef Name, const Command &Words,
                         Environment Variables, llvm::StringRef ShownCommand,
                         bool Restores = false) const;

  const BuildCommand UserBuild;
  const ScratchFolder &Scratch;
  Claims Claimed;
};

/// Returns the file that a compiler command links, or an error if it does not
/// link. \p Workflow is the subcommand's name, for messages.
llvm::Expected<std::string> outputOf(const Command &Compiler,
                                     llvm::StringRef Workflow);

std::unique_ptr<Builds> programBuilds(const BuildCommand &UserBuild,
                                      const ScratchFolder &Scratch);
std::unique_ptr<Builds> treeBuilds(const BuildCommand &UserBuild,
                                   const ScratchFolder &Scratch);

} // namespace warpheat

#endif
