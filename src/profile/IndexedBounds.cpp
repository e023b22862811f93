#include "profile/IndexedBounds.h"

#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/DataExtractor.h"

using namespace llvm;

namespace warpheat {

/// Returns true if the hash table lies within the file. After the header come
/// one or two summaries, the buckets of records, and at HashOffset the buckets'
/// index.
static bool tableFits(const DataExtractor &File,
                      const IndexedInstrProf::Header &Header) {
  DataExtractor::Cursor Cursor(Header.size());
  const auto Length = [&] {
    return std::min(File.getU64(Cursor), File.size());
  };
  const bool HasTwoSummaries = (Header.Version & VARIANT_MASK_CSIR_PROF) != 0;
  for (unsigned Left = HasTwoSummaries ? 2 : 1; Left != 0; --Left) {
    const uint64_t Fields = Length();
    const uint64_t Cutoffs = Length();
    File.skip(Cursor, (Fields + (3 * Cutoffs)) * sizeof(uint64_t));
  }

  DataExtractor::Cursor Index(Header.HashOffset);
  const uint64_t NumBuckets = File.getU64(Index);
  const uint64_t NumRecords = File.getU64(Index);
  std::vector<uint64_t> Buckets = {0};
  for (uint64_t Seen = 0; Seen < NumRecords && Cursor;) {
    Buckets.push_back(Cursor.tell());
    const unsigned InBucket = File.getU16(Cursor);
    // LLVM never writes an empty bucket, so make the next read fail.
    if (InBucket == 0)
      Cursor.seek(File.size());
    for (unsigned I = 0; I < InBucket; ++I, ++Seen) {
      File.skip(Cursor, sizeof(uint64_t));
      const uint64_t NameBytes = Length();
      File.skip(Cursor, NameBytes + Length());
    }
  }
  bool Fits = isPowerOf2_64(NumBuckets);
  for (uint64_t I = 0; I < NumBuckets && Fits && Index; ++I)
    Fits = binary_search(Buckets, File.getU64(Index));
  return !errorToBool(joinErrors(Cursor.takeError(), Index.takeError())) &&
         Fits;
}

Error checkIndexedBounds(StringRef Bytes) {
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

} // namespace warpheat
