#include "profile/Counts.h"

#include "support/Messages.h"

#include "llvm/ProfileData/InstrProfReader.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/DataExtractor.h"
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

/// After the header come one or two summaries, the buckets of records, and at
/// HashOffset the buckets' index.
static bool tableFits(const DataExtractor &File,
                      const IndexedInstrProf::Header &Header) {
  DataExtractor::Cursor Next(Header.size());
  const auto Length = [&] { return std::min(File.getU64(Next), File.size()); };
  const bool HasTwo = (Header.Version & VARIANT_MASK_CSIR_PROF) != 0;
  for (unsigned Left = HasTwo ? 2 : 1; Left != 0; --Left) {
    const uint64_t Fields = Length();
    const uint64_t Cutoffs = Length();
    File.skip(Next, (Fields + (3 * Cutoffs)) * sizeof(uint64_t));
  }

  DataExtractor::Cursor Index(Header.HashOffset);
  const uint64_t NumBuckets = File.getU64(Index);
  const uint64_t NumRecords = File.getU64(Index);
  std::vector<uint64_t> Buckets = {0};
  for (uint64_t Seen = 0; Seen < NumRecords && Next;) {
    Buckets.push_back(Next.tell());
    const unsigned InBucket = File.getU16(Next);
    if (InBucket == 0)
      Next.seek(File.size());
    for (unsigned I = 0; I < InBucket; ++I, ++Seen) {
      File.skip(Next, sizeof(uint64_t));
      const uint64_t NameBytes = Length();
      File.skip(Next, NameBytes + Length());
    }
  }
  bool Fits = isPowerOf2_64(NumBuckets);
  for (uint64_t I = 0; I < NumBuckets && Fits && Index; ++I)
    Fits = binary_search(Buckets, File.getU64(Index));
  return !errorToBool(joinErrors(Next.takeError(), Index.takeError())) && Fits;
}

/// LLVM's indexed reader trusts these offsets and lengths.
static Error checkOffsets(StringRef Bytes) {
  if (Bytes.size() < sizeof(IndexedInstrProf::Header))
    return make_error<InstrProfError>(instrprof_error::truncated);
  Expected<IndexedInstrProf::Header> Header =
      IndexedInstrProf::Header::readFromBuffer(Bytes.bytes_begin());
  if (!Header)
    return Header.takeError();
  for (const uint64_t Offset :
       {Header->HashOffset, Header->MemProfOffset, Header->BinaryIdOffset,
        Header->TemporalProfTracesOffset, Header->VTableNamesOffset})
    if (Offset > Bytes.size() - sizeof(uint64_t))
      return make_error<InstrProfError>(instrprof_error::truncated);
  if (!tableFits(DataExtractor(Bytes, /*IsLittleEndian=*/true, 8), *Header))
    return make_error<InstrProfError>(instrprof_error::truncated);
  return Error::success();
}

static Error readRecords(std::unique_ptr<MemoryBuffer> Buffer, Counts &Read,
                         function_ref<void(NamedInstrProfRecord &)> Take) {
  if (Read.Indexed)
    if (Error Failure = checkOffsets(Buffer->getBuffer()))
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
