// Coverage of the modules that nvcc compiles without host code (-ptx, -cubin or
// -fatbin), and that a program gives to the driver by itself.
//
// No object of the program knows of such a module. So its manifest has a name
// that can be found in the image, and `cover` puts a library in front of the
// driver to look for that. The launcher, the library and `cover` share a
// folder, in which each module's files are named after its symbol.

#ifndef WARPHEAT_ABI_LOADEDMODULES_H
#define WARPHEAT_ABI_LOADEDMODULES_H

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
/// The library makes this empty file when a process has loaded the module.
constexpr char WasLoadedSuffix[] = ".loaded";

} // namespace warpheat::abi

#endif
