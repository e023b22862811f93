#include "passes/target/Bitcode.h"

#include "llvm/Bitcode/BitcodeReader.h"

// ccache does not notice when a file that is embedded here changes, unless it
// has to preprocess this source. A mention of __TIME__ forces it to.

using namespace llvm;

namespace warpheat {

StringRef nvptxLibraryBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "device-nvptx.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

StringRef amdgpuLibraryBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "device-amdgpu.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

StringRef hostLibraryBitcode() {
  alignas(4) static const unsigned char Bytes[] = {
#embed "device-host.bc"
  };
  return {reinterpret_cast<const char *>(Bytes), sizeof(Bytes)};
}

std::unique_ptr<Module> loadBitcodeFor(const Module &Into, StringRef Bitcode) {
  std::unique_ptr<Module> Loaded = cantFail(parseBitcodeFile(
      MemoryBufferRef(Bitcode, "warpheat"), Into.getContext()));
  Loaded->setTargetTriple(Into.getTargetTriple());
  Loaded->setDataLayout(Into.getDataLayout());
  for (NamedMDNode &Node : make_early_inc_range(Loaded->named_metadata()))
    Loaded->eraseNamedMetadata(&Node);
  return Loaded;
}

} // namespace warpheat
