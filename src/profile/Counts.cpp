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

static Error readRecords(std::unique_ptr<MemoryBuffer> Buffer, Counts &Info,
                         function_ref<void(NamedInstrProfRecord &)> OnRecord) {
  if (Info.Indexed)
    if (Error Failure = checkIndexedBounds(Buffer->getBuffer()))
      return Failure;
  Expected<std::unique_ptr<InstrProfReader>> Reader =
      InstrProfReader::create(std::move(Buffer));
  if (!Reader)
    return Reader.takeError();
  Info.Kind = (*Reader)->getProfileKind();
  // The file formats have no flag for front-end counters.
  if (!(*Reader)->isIRLevelProfile())
    Info.Kind |= InstrProfKind::FrontendInstrumentation;
  std::vector<std::pair<StringRef, uint64_t>> Keys;
  for (NamedInstrProfRecord &Record : **Reader) {
    if (Info.Indexed)
      Keys.emplace_back(Record.Name, Record.Hash);
    if (Record.Name.empty())
      return make_error<InstrProfError>(instrprof_error::malformed,
                                        "a function has no name");
    // LLVM reserves the two largest counts for special meanings.
    if (!Info.Indexed)
      for (uint64_t &Count : Record.Counts)
        Count = std::min(Count, getInstrMaxCountValue());
    OnRecord(Record);
  }
  if ((*Reader)->hasError())
    return (*Reader)->getError();

  // Clang looks records up in the index, which the loop above does not test.
  for (auto [Name, Hash] : Keys)
    if (Error Failure = static_cast<IndexedInstrProfReader &>(**Reader)
                            .getInstrProfRecord(Name, Hash)
                            .takeError())
      return Failure;
  return Error::success();
}

Expected<Counts>
readCounts(StringRef Path, StringRef Bytes,
           function_ref<void(NamedInstrProfRecord &)> OnRecord) {
  if (Bytes.empty())
    return failure("{0} is empty; remove it, or train again", Path);
  std::unique_ptr<MemoryBuffer> Buffer = MemoryBuffer::getMemBufferCopy(Bytes);
  Counts Info = {.Indexed = IndexedInstrProfReader::hasFormat(*Buffer)};
  if (!Info.Indexed && !RawInstrProfReader64::hasFormat(*Buffer))
    return failure("{0} is not a .profraw or .profdata file", Path);

  // LLVM's readers do not check the offsets and lengths inside records, so a
  // damaged file can crash them.
  std::string Cause = "it contains an invalid offset";
  // Crash recovery is never disabled again, since other threads may be reading.
  CrashRecoveryContext::Enable();
  CrashRecoveryContext().RunSafely([&] {
    try {
      Cause = toString(readRecords(std::move(Buffer), Info, OnRecord));
    } catch (const std::exception &) {
      Cause = "it contains an invalid length";
    }
  });
  if (!Cause.empty())
    return failure("{0} is damaged or from another LLVM version ({1}); remove "
                   "it, or train again",
                   Path, StringRef(Cause).split('\n').first);
  return Info;
}

} // namespace warpheat
