#ifndef WARPHEAT_DRIVER_FILES_H
#define WARPHEAT_DRIVER_FILES_H

#include <string>

namespace warpheat::driver {

/// Returns the file's contents, or an empty string if it cannot be read.
std::string contentsOf(const std::string &Path);

/// Writes \p Bytes to a new file that no other process writes. Returns its
/// path, which is \p Stem with an extension, or an empty string on failure.
std::string writeTemporary(const std::string &Stem, const std::string &Bytes);
/// Returns false on failure. Other processes never see a part of the file.
bool writeAtomically(const std::string &Path, const std::string &Bytes);

/// Returns the path of the program or library at that address, or an empty
/// string.
std::string fileAt(const void *Address);
std::string fileNameOf(const std::string &Path);
/// Returns true for one of NVIDIA's libraries, whose code is left as it is.
bool isNvidias(const std::string &Path);

} // namespace warpheat::driver

#endif
