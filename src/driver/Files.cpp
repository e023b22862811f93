#include "driver/Files.h"

#include <algorithm>
#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <sstream>
#include <unistd.h>

namespace warpheat::driver {

std::string contentsOf(const std::string &Path) {
  std::ostringstream All;
  All << std::ifstream(Path, std::ios::binary).rdbuf();
  return std::move(All).str();
}

std::string writeTemporary(const std::string &Stem, const std::string &Bytes) {
  std::string Path = Stem + ".XXXXXX";
  const int File = mkostemp(Path.data(), O_CLOEXEC);
  if (File < 0)
    return "";
  close(File);
  if (std::ofstream(Path, std::ios::binary) << Bytes << std::flush)
    return Path;
  unlink(Path.c_str());
  return "";
}

bool writeAtomically(const std::string &Path, const std::string &Bytes) {
  return rename(writeTemporary(Path, Bytes).c_str(), Path.c_str()) == 0;
}

std::string fileAt(const void *Address) {
  Dl_info Info = {};
  return dladdr(Address, &Info) == 0 ? "" : Info.dli_fname;
}

std::string fileNameOf(const std::string &Path) {
  return Path.substr(Path.rfind('/') + 1);
}

bool isNvidias(const std::string &Path) {
  constexpr const char *Libraries[] = {
      "libcublas", "libcudnn",    "libcudss",    "libcufft",  "libcupti",
      "libcurand", "libcusolver", "libcusparse", "libnccl",   "libcutensor",
      "libnpp",    "libnvinfer",  "libnvjpeg",   "libnvshmem"};
  const std::string File = fileNameOf(Path);
  return std::ranges::any_of(
      Libraries, [&](const char *Name) { return File.starts_with(Name); });
}

} // namespace warpheat::driver
