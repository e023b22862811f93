// Before Clang 23, PTX does not record where code was inlined, so nothing may
// be inlined, not even __forceinline__ functions. But -O0 would change the
// program: it undefines __OPTIMIZE__, and leaves out the bodies of an `extern
// template`. So the front end runs at the user's level, and only the back end
// at -O0.

#include "launcher/clang/Unoptimized.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// Makes the available_externally functions in the IR file \p Path internal.
/// They exist only to be inlined, and would not be emitted otherwise.
static Error keepInlineBodies(const std::string &Path) {
  Expected<std::string> Text = readFile(Path);
  if (!Text)
    return Text.takeError();
  return writeFile(Path, join(split(*Text, "\ndefine available_externally "),
                              "\ndefine internal "));
}

Expected<int> compileUnoptimized(const Job &Device,
                                 const ScratchFolder &Scratch,
                                 bool &NeedsOptimization) {
  const std::string Ir = Scratch.file("unoptimized.ll");
  Command Words = Device.withAdded();
  // ptx/ClangCode.h reads the names of blocks, and the columns.
  erase_if(Words, [](StringRef Word) {
    return is_contained(
        {"-discard-value-names", "-fno-verbose-asm", "-gno-column-info"}, Word);
  });
  append_range(Words,
               Command{"-disable-llvm-passes", "-disable-lifetime-markers"});

  Command FrontEnd = Words;
  std::ranges::replace(FrontEnd, std::string("-S"), "-emit-llvm");
  append_range(FrontEnd, Command{"-o", Ir});
  Expected<int> Status = run(FrontEnd);
  if (!Status || *Status != 0)
    return Status;
  if (Error Failure = keepInlineBodies(Ir))
    return Failure;

  // The driver ends a job with -x, the language and the source.
  Command BackEnd = Words;
  const auto Source =
      std::find(BackEnd.rbegin(), BackEnd.rend(), Device.Words.back());
  Source[0] = Ir;
  Source[1] = "ir";
  BackEnd.emplace_back("-O0");
  Status = run(BackEnd, {.Errors = ""});
  NeedsOptimization = Status && *Status != 0;
  if (!NeedsOptimization)
    return Status;
  Command Plain = Device.withAdded();
  Plain.emplace_back("-w");
  return run(Plain);
}

} // namespace warpheat
