#include "support/Cache.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

Expected<std::string> cacheFolder(StringRef Name) {
  if (const char *Value = std::getenv(CacheVariable); Value && *Value)
    return joinPath(absolutePath(Value), Name);
  SmallString<128> Path;
  if (!sys::path::cache_directory(Path))
    return failure("there is no folder for a cache; set {0}", CacheVariable);
  return joinPath(Path, "warpheat/" + Name);
}

Expected<std::string> makeCacheFolder(StringRef Name) {
  Expected<std::string> Folder = cacheFolder(Name);
  if (Folder &&
      (errorToBool(makeFolder(*Folder)) || !sys::fs::can_write(*Folder)))
    return failure(
        "cannot write in {0}; set {1} to a folder that you can write", *Folder,
        CacheVariable);
  return Folder;
}

std::string keyOfThisBuild(StringRef Contents) {
  const std::string Key =
      formatv("{0} {1} {2}", Contents, warpheatPath(),
              modificationTime(warpheatPath()).time_since_epoch().count());
  return utohexstr(xxh3_64bits(Key), /*LowerCase=*/true);
}

} // namespace warpheat
