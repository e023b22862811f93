#include "launcher/Compiled.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

void Compiled::addSource(StringRef Path) {
  if (SmallString<128> Real; !sys::fs::real_path(Path, Real))
    Sources.emplace_back(Real);
}

void Compiled::addOutput(StringRef Path, const ScratchFolder &Scratch) {
  if (sys::fs::is_regular_file(Path) && !Path.starts_with(Scratch.path()))
    Outputs.push_back(absolutePath(Path));
}

} // namespace warpheat
