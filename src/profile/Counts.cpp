#include "profile/Counts.h"

#include "profile/IndexedBounds.h"
#include "support/Messages.h"

#include "llvm/ProfileData/InstrProfReader.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

StringRef targetOfFile(StringRef Path) {
  static const Regex GpuName(
      "^(sm_[0-9]+[a-z]?|gfx[0-9][0-9a-f]+|gfx[-0-9]+-generic|"
      "nvptx64-nvidia-cuda|amdgcn-amd-amdhsa|"
      "(x86_64|aarch64)-[a-z]+-linux(-gnu)?)$");
  const StringRef Prefix = sys::path::filename(Path).split('.').first;
  return GpuName.match(Prefix) ? Prefix : HostTarget;
}

static Error readRecords(std::unique_ptr<MemoryBuffer> Buffer, Counts &Read,
                         function_ref<void(NamedInstrProfRecord &)> Take) {
  if (Read.Indexed)
    if (Error Failure = checkIndexedBounds(Buffer->getBuffer()))
      return Failure;
  Expected<std::unique_ptr<InstrProfReader>> Reader =
      InstrProfReader::create(std::move(Buffer));
  if (!Reader)
    return Reader.takeError();
  Read.Kind = (*Reader)->getProfileKind();
  // The files have no flag for this kind.
  if (!(*Reader)->isIRLevelProfile())
    Read.Kind |= InstrProfKind::FrontendInstrumentation;
  std::vector<std::pair<StringRef, uint64_t>> Keys;
  for (NamedInstrProfRecord &Record : **Reader) {
    if (Read.Indexed)
      Keys.emplace_back(Record.Name, Record.Hash);
    if (Record.Name.empty())
      return make_error<InstrProfError>(instrprof_error::malformed,
                                        "a function has no name");
    // LLVM gives the two largest numbers other meanings.
    if (!Read.Indexed)
      for (uint64_t &Count : Record.Counts)
        Count = std::min(Count, getInstrMaxCountValue());
    Take(Record);
  }
  if ((*Reader)->hasError())
    return (*Reader)->getError();

  // Clang goes through the index, which the walk above does not touch.
  for (auto [Name, Hash] : Keys)
    if (Error Failure = static_cast<IndexedInstrProfReader &>(**Reader)
                            .getInstrProfRecord(Name, Hash)
                            .takeError())
      return Failure;
  return Error::success();
}

Expected<Counts> readCounts(StringRef Path, StringRef Bytes,
                            function_ref<void(NamedInstrProfRecord &)> Take) {
  if (Bytes.empty())
    return failure("{0} is empty; remove it, or train again", Path);
  std::unique_ptr<MemoryBuffer> Buffer = MemoryBuffer::getMemBufferCopy(Bytes);
  Counts Read = {.Indexed = IndexedInstrProfReader::hasFormat(*Buffer)};
  if (!Read.Indexed && !RawInstrProfReader64::hasFormat(*Buffer))
    return failure("{0} is not a .profraw or .profdata file", Path);

  // Nor do the readers check the offsets and lengths inside records.
  std::string Cause = "an offset in it leads nowhere";
  // It stays on, since other threads may be reading.
  CrashRecoveryContext::Enable();
  CrashRecoveryContext().RunSafely([&] {
    try {
      Cause = toString(readRecords(std::move(Buffer), Read, Take));
    } catch (const std::exception &) {
      Cause = "a length in it is impossible";
    }
  });
  if (!Cause.empty())
    return failure("{0} is damaged or from another LLVM version ({1}); remove "
                   "it, or train again",
                   Path, StringRef(Cause).split('\n').first);
  return Read;
}

} // namespace warpheat
