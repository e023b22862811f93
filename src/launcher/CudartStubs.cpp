#include "launcher/CudartStubs.h"

#include "abi/CpuImage.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

bool namesCudart(StringRef Word) {
  const StringRef Name = sys::path::filename(Word);
  return Word == "-lcudart" || Word == "-lcudart_static" ||
         (!Word.starts_with("-") &&
          (Name == "libcudart_static.a" || Name.starts_with("libcudart.so")));
}

Expected<Command> cudartStubsFor(const Command &Link,
                                 const ScratchFolder &Scratch) {
  (void)Link;
  const std::string Assembly = Scratch.file("cpu-library.s");
  const std::string Object = Scratch.file("cpu-library.o");
  if (Error Failure = writeFile(
          Assembly,
          formatv(".section .note.GNU-stack, \"\"\n.section .rodata\n"
                  ".weak {0}\n.hidden {0}\n{0}: .asciz {1}\n",
                  abi::CpuLibrarySymbol, cLiteral(libraryPath("cpu.so")))
              .str()))
    return Failure;
  Expected<int> Status = run({"as", Assembly, "-o", Object});
  if (!Status)
    return Status.takeError();
  if (*Status != 0)
    return failure("as could not assemble the name of the CPU device");
  return Command{"-Xlinker", Object, "-Xlinker", libraryPath("nvcc-cpu.o")};
}

} // namespace warpheat
