#include "launcher/Compilers.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

Expected<Command> expandResponseFiles(const Command &Words) {
  if (isNvcc(Words))
    return Words;
  BumpPtrAllocator Allocator;
  auto Expanded = map_to_vector(
      Words, [](const std::string &Word) { return Word.c_str(); });
  if (Error Failure =
          cl::ExpansionContext(Allocator, cl::TokenizeGNUCommandLine)
              .expandResponseFiles(Expanded))
    return Failure;
  return Command(Expanded.begin(), Expanded.end());
}

Command withoutCache(const Command &Words) {
  const bool HasCache =
      Words.size() > 1 &&
      is_contained({"ccache", "sccache"}, sys::path::filename(Words.front()));
  return {Words.begin() + (HasCache ? 1 : 0), Words.end()};
}

bool isNvcc(const Command &Words) {
  return !Words.empty() &&
         sys::path::filename(withoutCache(Words).front()) == "nvcc";
}

} // namespace warpheat
