// A device link pulls from a static library the objects whose device code is
// used. The CPU device has no such link, so the host's linker must pull them
// in. Therefore each symbol of relocatable device code gets a host symbol,
// which the object defines or references just as its device code does.

#ifndef WARPHEAT_SUPPORT_DEVICESYMBOLS_H
#define WARPHEAT_SUPPORT_DEVICESYMBOLS_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace warpheat {

/// Returns the assembly for the host symbol, or nothing for a function that the
/// driver or a vendor's device library supplies.
inline std::string hostSymbolFor(llvm::StringRef Name, bool IsDefined) {
  if (llvm::is_contained({"vprintf", "malloc", "free"}, Name) ||
      Name.starts_with("cuda") || Name.starts_with("__"))
    return "";
  const std::string Symbol = ("\"__warpheat_device_" + Name + "\"").str();
  return IsDefined ? llvm::formatv(".weak {0}\n.hidden {0}\n{0}:\n", Symbol)
                   : ".globl " + Symbol + "\n";
}

} // namespace warpheat

#endif
