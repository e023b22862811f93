#ifndef WARPHEAT_PLUGIN_OPTIONS_H
#define WARPHEAT_PLUGIN_OPTIONS_H

#include "passes/NamedPasses.h"

namespace warpheat {

/// Adds what only the host's passes and Clang's pipeline need.
struct PluginOptions : PassOptions {
  bool UniqueNames = false;
  bool OwnDeviceRuntime = false;
  bool NoCallGraph = false;

  bool Trains = false;
  bool Dispatch = false;
  std::vector<std::string> KernelsFiles;

  std::string CpuLibrary;
  std::string CpuTarget;
  bool NvccStubs = false;
  bool CatchesSignals = false;
};

/// Returns what the -warpheat-* flags of this process say.
const PluginOptions &pluginOptions();

} // namespace warpheat

#endif
