#include "launcher/nvcc/Options.h"

#include "launcher/Compilers.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/Process.h"

using namespace llvm;

namespace warpheat {

/// nvcc has the same limit.
static constexpr unsigned MaxOptionsFileDepth = 15;

static bool isForOtherTool(StringRef Option) {
  return Option.starts_with("-X") ||
         (Option.starts_with("--") && Option.ends_with("-options"));
}

Error NvccOptions::addText(StringRef Text, unsigned Depth) {
  return add(splitWords(Text), Depth);
}

Error NvccOptions::add(ArrayRef<std::string> Words, unsigned Depth) {
  for (size_t I = 0; I < Words.size(); ++I) {
    auto [Option, Value] = StringRef(Words[I]).split('=');
    const bool NamesFiles = Option == "-optf" || Option == "--options-file";
    if (!NamesFiles && !isForOtherTool(Option)) {
      Arguments.push_back(Words[I]);
      continue;
    }
    if (Option == Words[I] && I + 1 < Words.size())
      Value = Words[++I];
    if (!NamesFiles)
      continue;
    if (Depth == MaxOptionsFileDepth)
      return failure("{0}: options files are nested more than {1} deep", Value,
                     MaxOptionsFileDepth);
    for (const StringRef Path : split(Value, ',')) {
      Expected<std::string> Text = readFile(Path);
      if (Error Failure = Text ? addText(*Text, Depth + 1) : Text.takeError())
        return Failure;
    }
  }
  return Error::success();
}

Expected<NvccOptions> NvccOptions::read(const Command &Words) {
  auto WordsOfVariable = [](StringRef Name) {
    return splitWords(sys::Process::GetEnv(Name).value_or(""));
  };
  Command All = WordsOfVariable("NVCC_PREPEND_FLAGS");
  append_range(All, drop_begin(withoutCache(Words)));
  append_range(All, WordsOfVariable("NVCC_APPEND_FLAGS"));
  NvccOptions Options;
  if (Error Failure = Options.add(All, 0))
    return Failure;
  return Options;
}

bool NvccOptions::has(StringRef Short, StringRef Long) const {
  return is_contained(Arguments, Short) || is_contained(Arguments, Long);
}

std::string NvccOptions::valueOf(StringRef Short, StringRef Long) const {
  std::string Last;
  for (size_t I = 0; I < Arguments.size(); ++I) {
    const auto [Option, Value] = StringRef(Arguments[I]).split('=');
    if (Option == Short || Option == Long)
      Last = Option == Arguments[I] && I + 1 < Arguments.size() ? Arguments[++I]
                                                                : Value;
  }
  return Last;
}

Expected<std::string> programOfNvcc(const Command &Words, StringRef Workflow) {
  Expected<NvccOptions> Options = NvccOptions::read(Words);
  if (!Options)
    return Options.takeError();
  for (const auto &[Short, Long] :
       std::initializer_list<std::pair<StringRef, StringRef>>{
           {"-c", "--compile"},
           {"-dc", "--device-c"},
           {"-dw", "--device-w"},
           {"-dlink", "--device-link"},
           {"-E", "--preprocess"},
           {"-cubin", "--cubin"},
           {"-fatbin", "--fatbin"},
           {"-lib", "--lib"},
           {"-ptx", "--ptx"}})
    if (Options->has(Short, Long))
      return failure("{0} needs a command that links the program; remove {1}",
                     Workflow, Options->has(Short, Short) ? Short : Long);
  const std::string Output = Options->valueOf("-o", "--output-file");
  return Output.empty() ? "a.out" : Output;
}

} // namespace warpheat
