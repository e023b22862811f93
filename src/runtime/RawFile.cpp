#include "runtime/RawFile.h"

namespace warpheat::runtime {

using abi::RawImageStart;

bool RawFile::holdsWholeImages() const {
  for (size_t Offset = 0; Offset < Images.size();) {
    const size_t Left = Images.size() - Offset;
    if (Left < sizeof(RawImageStart))
      return false;
    const uint64_t Size = Images.at<RawImageStart>(Offset)->ImageSize;
    if (Size < sizeof(RawImageStart) || Size > Left || Size % 8 != 0)
      return false;
    Offset += Size;
  }
  return true;
}

const char *RawFile::open() {
  if (const char *Failure = File.lock())
    return Failure;
  if (!Images.grow(File.size()))
    return OutOfMemory;
  if (const char *Failure = File.readStart(Images.at(), Images.size()))
    return Failure;

  const bool IsIntact = holdsWholeImages();
  if (Name.Pooled)
    return IsIntact ? nullptr : "it is damaged, so remove it and run again";
  if (!IsIntact || (Images.size() != 0 &&
                    Images.at<RawImageStart>()->Process != os::processStamp()))
    Images.clear();
  return nullptr;
}

const char *RawFile::add(const ModuleCounts &Counts) {
  const RawImageStart &Blank = Counts.blankImage();
  for (size_t Offset = 0; Offset < Images.size();) {
    const auto *Image = Images.at<RawImageStart>(Offset);
    if (Image->Magic != Blank.Magic || Image->Version != Blank.Version)
      return "it holds another kind of counters, so build all files with the "
             "same profile flags and remove it";
    if (Image->LayoutHash == Blank.LayoutHash &&
        Image->ImageSize == Blank.ImageSize) {
      Counts.addTo(Images.at(Offset));
      return nullptr;
    }
    Offset += Image->ImageSize;
  }

  char *Added = Images.grow(Blank.ImageSize);
  if (!Added)
    return OutOfMemory;
  memcpy(Added, &Blank, Blank.ImageSize);
  reinterpret_cast<RawImageStart *>(Added)->Process = os::processStamp();
  Counts.addTo(Added);
  return nullptr;
}

} // namespace warpheat::runtime
