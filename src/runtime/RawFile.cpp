#include "runtime/RawFile.h"

#include <errno.h>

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
    return strerror(ENOMEM);
  if (fread(Images.at(), 1, Images.size(), File.stream()) != Images.size())
    return strerror(errno);

  const bool Whole = holdsWholeImages();
  if (Name.Pooled)
    return Whole ? nullptr : "it is damaged, so remove it and run again";
  if (!Whole || (Images.size() != 0 &&
                 Images.at<RawImageStart>()->Process != processStamp()))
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
    return strerror(ENOMEM);
  memcpy(Added, &Blank, Blank.ImageSize);
  reinterpret_cast<RawImageStart *>(Added)->Process = processStamp();
  Counts.addTo(Added);
  return nullptr;
}

const char *RawFile::save() {
  // The lock makes this name ours.
  char Staged[sizeof(Name.Path) + sizeof(".new")];
  (void)snprintf(Staged, sizeof(Staged), "%s.new", Name.Path);
  FILE *Out = fopen(Staged, "we");
  if (!Out)
    return strerror(errno);

  const char *Failure = nullptr;
  if (fwrite(Images.at(), 1, Images.size(), Out) != Images.size())
    Failure = strerror(errno);
  if (fclose(Out) != 0 && !Failure)
    Failure = strerror(errno);
  if (!Failure && rename(Staged, Name.Path) != 0)
    Failure = strerror(errno);
  if (Failure)
    (void)remove(Staged);
  else
    File.keep();
  return Failure;
}

} // namespace warpheat::runtime
