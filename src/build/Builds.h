#ifndef WARPHEAT_BUILD_BUILDS_H
#define WARPHEAT_BUILD_BUILDS_H

#include "build/BuildJob.h"
#include "build/Claims.h"
#include "profile/Mappings.h"
#include "support/Files.h"
#include "support/LeftOut.h"

namespace warpheat {

/// Where kernels run, as --device or WARPHEAT_DEVICE says.
enum class Device : uint8_t { Unspecified, Gpu, Cpu };
constexpr const char *DeviceNames[] = {"", "gpu", "cpu"};

/// Either one compiler command, or a shell command that runs many.
struct BuildCommand {
  Command Compiler;
  std::string Shell;
  /// Makes that compile everything again; may be empty.
  std::string Clean;
  /// The file that the compiler links, or else words for what is built.
  std::string Program;
  Device RunsOn = Device::Unspecified;
  /// For the builds that have counters.
  bool Divergence = false;

  bool isGiven() const { return !Compiler.empty() || !Shell.empty(); }
  bool onCpu() const { return RunsOn == Device::Cpu; }
};

/// What makes one build differ from the plain one.
struct Recipe {
  Command Flags;
  /// But for the device, which is the BuildCommand's.
  LaunchOptions Options = {};
  /// If it is not empty, the flags matter only to the files that define or use
  /// one of these names. Each has a text that stands for what it gets.
  std::map<std::string, std::string> Changes;
};

/// Named builds of the user's program. They take turns in its own place, since
/// that is where the user's commands look. The first build claims that place.
class Builds {
public:
  static std::unique_ptr<Builds> of(const BuildCommand &Given,
                                    const ScratchFolder &Scratch);
  virtual ~Builds() = default;

  /// Builds, and leaves the result in place.
  virtual llvm::Error make(llvm::StringRef Name, const Recipe &How) = 0;
  virtual llvm::Error install(llvm::StringRef Name) = 0;
  /// For the commands that run the build that is in place.
  virtual llvm::Error addVariables(Environment & /*Variables*/) const {
    return llvm::Error::success();
  }
  /// Of the build that is in place.
  virtual llvm::Expected<std::vector<Mapping>> mappings() = 0;
  /// Copies of what Clang wrote for that build.
  virtual llvm::Expected<std::vector<std::string>> objects() = 0;
  /// Returns the files with GPU code that were linked as the user had built
  /// them.
  virtual std::vector<LeftOutFile> leftOut() const = 0;
  /// Takes away what was built, and puts back what can be.
  virtual llvm::Error undo() = 0;
  /// Leaves the build that is in place to the user. Without this, a compiler
  /// command's earlier output is put back in the end.
  virtual void keep() {}
  /// Returns what the last build printed.
  std::string log() const;

protected:
  Builds(BuildCommand Given, const ScratchFolder &Scratch);

  /// Writes the job's file, and names it in \p Variables.
  llvm::Error addJob(const BuildJob &Job, Environment &Variables) const;
  /// Unless the build fails, only Warpheat's own messages are shown of what
  /// \p Words print. \p Shown is the command as the user knows it.
  /// \p Restores is as in RunOptions.
  llvm::Error runQuietly(llvm::StringRef Name, const Command &Words,
                         Environment Variables, llvm::StringRef Shown,
                         bool Restores = false) const;

  const BuildCommand Given;
  const ScratchFolder &Scratch;
  Claims Claimed;
};

/// The file that a command links; an error if it does not link. \p Workflow is
/// for messages.
llvm::Expected<std::string> outputOf(const Command &Compiler,
                                     llvm::StringRef Workflow);

std::unique_ptr<Builds> programBuilds(const BuildCommand &Given,
                                      const ScratchFolder &Scratch);
std::unique_ptr<Builds> treeBuilds(const BuildCommand &Given,
                                   const ScratchFolder &Scratch);

} // namespace warpheat

#endif
