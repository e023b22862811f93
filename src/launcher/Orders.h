// What --build tells each launcher in the user's build, and what it hears back.

#ifndef WARPHEAT_LAUNCHER_ORDERS_H
#define WARPHEAT_LAUNCHER_ORDERS_H

#include "launcher/Launcher.h"
#include "profile/Json.h"

namespace warpheat {

/// Holds Orders, as JSON.
constexpr char OrdersVariable[] = "WARPHEAT_DEBUG_ORDERS";

/// In the store: the copy of each output, and a link to Clang's runtime for
/// host counters.
constexpr char StoredOutputSuffix[] = ".output";
constexpr char ProfileRuntimeName[] = "profile-runtime.a";
/// After a compile's key: holds the path of another store, whose outputs for
/// that compile serve this build too.
constexpr char ReuseSuffix[] = ".reuse";

std::string storedOutput(llvm::StringRef Store, llvm::StringRef Key,
                         size_t Index);

struct Orders {
  /// In place of the build's own profile flags for device code.
  Command Flags;
  LaunchOptions Options;
  /// The folder for what is compiled under these flags.
  std::string Store;
  /// The folder for a Receipt from each compile.
  std::string Receipts;

  void members(auto &Map) {
    Map("flags", Flags);
    Map("device", Options.Device);
    Map("counter_update", Options.CounterUpdate);
    Map("heat", Options.Heat);
    Map("divergence", Options.Divergence);
    Map("unique_names", Options.UniqueNames);
    Map("cover_folder", Options.CoverFolder);
    Map("covers_host", Options.CoversHost);
    Map("optimizes_host", Options.OptimizesHost);
    Map("store", Store);
    Map("receipts", Receipts);
  }
};

/// Records a compile whose outputs depend on the flags. It lists sources only
/// if those must look changed for the compile to run again.
struct Receipt : Compiled {
  /// The same whenever this command runs in this folder.
  std::string Key;
  /// make's target, if that stands for the outputs and is not one of them.
  std::string Stamp;

  void members(auto &Map) {
    Map("key", Key);
    Map("stamp", Stamp);
    Map("sources", Sources);
    Map("outputs", Outputs);
    Map("depfile", Depfile);
    Map("has_device_code", HasDeviceCode);
    Map("has_code_object", HasCodeObject);
    Map("lists_kernels", ListsKernels);
    Map("kernels", Kernels);
    Map("relocatable", IsRelocatable);
  }
};

llvm::Expected<std::vector<Receipt>> readReceipts(llvm::StringRef Folder);

/// Runs a compiler command as \p OrdersText says. Returns its exit status.
llvm::Expected<int> launchUnderOrders(const Command &Words,
                                      llvm::StringRef OrdersText);

} // namespace warpheat

#endif
