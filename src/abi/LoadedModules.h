// Coverage of the modules that a program gives to the driver by itself. They
// get their counters when nvcc compiles them without host code (-ptx, -cubin or
// -fatbin), or else when they are loaded.
//
// No object of the program knows of such a module. So its manifest has a name
// that can be found in the image, and `cover` puts a library in front of the
// driver to look for that. The launcher, the library and `cover` share a
// folder, in which each module's files are named after its symbol.

#ifndef WARPHEAT_ABI_LOADEDMODULES_H
#define WARPHEAT_ABI_LOADEDMODULES_H

#include <string>
#include <vector>

namespace warpheat::abi {

/// An underscore and ModuleSymbolDigits hexadecimal digits follow.
constexpr char LoadedSymbolPrefix[] = "__warpheat_module_loaded";

/// The shared folder's name, within `cover`'s folder. The library is preloaded
/// from there.
constexpr char ModulesFolder[] = "modules";
/// Holds the pattern of the raw files' names.
constexpr char PatternFile[] = "pattern";
/// The launcher writes the path of the module's source here, and its coverage
/// mappings beside that.
constexpr char ModuleSourceSuffix[] = ".source";
/// A substitute has this file instead, with a null between its sources' paths.
constexpr char SubstituteSourceSuffix[] = ".sources";
/// The library makes this empty file when a process has loaded the module.
constexpr char WasLoadedSuffix[] = ".loaded";

/// Given this subcommand and the path of a packed SubstituteRequest, `warpheat`
/// writes a packed Substitute to that path with this suffix.
constexpr char SubstituteCommand[] = "add-counters";
constexpr char SubstituteSuffix[] = ".substitute";

struct SubstituteRequest {
  /// The bytes that the program has given to the driver.
  std::string Image;
  /// The file that holds them, or an empty string.
  std::string File;
  /// The GPU's compute capability, or zero if the module must serve several.
  unsigned Architecture = 0;
  /// The ID of the loading process, whose own records come first.
  int Process = 0;
  bool IsForCpu = false;
  bool CountsDivergence = false;

  void members(auto &Visit) {
    Visit(Image, File, Architecture, Process, IsForCpu, CountsDivergence);
  }
};

/// The code to load instead: one image, or several for the driver to link. With
/// none, the program's own image is used.
using Substitute = std::vector<std::string>;

/// The code of installed Python packages is not the user's own.
inline bool isInPythonPackage(std::string_view Path) {
  return Path.find("/site-packages/") != std::string_view::npos ||
         Path.find("/dist-packages/") != std::string_view::npos;
}

} // namespace warpheat::abi

#endif
