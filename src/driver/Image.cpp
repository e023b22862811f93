#include "driver/Image.h"

#include "abi/CudaImage.h"
#include "driver/Files.h"

#include <cerrno>
#include <cstring>
#include <sys/uio.h>
#include <unistd.h>

namespace warpheat::driver {

/// A larger image is assumed to be damaged.
static constexpr size_t MaxImageBytes = size_t{1} << 30;

/// Copies memory, and returns false where memcpy would crash. The driver is
/// never given an image's size, and a header may claim more bytes than there
/// are.
static bool copySafely(void *To, const void *From, size_t Size) {
  const iovec Local = {To, Size};
  const iovec Remote = {const_cast<void *>(From), Size};
  const ssize_t Copied = process_vm_readv(getpid(), &Local, 1, &Remote, 1, 0);
  // Some containers forbid that call. The driver has just read the image.
  if (Copied < 0 && errno != EFAULT)
    return std::memcpy(To, From, Size);
  return Copied == static_cast<ssize_t>(Size);
}

std::optional<Image> Image::inMemory(const void *Code, const void *Caller) {
  Image Result;
  Result.Start = abi::unwrapImage(Code, copySafely);
  const std::string Holder = fileAt(Result.Start);
  Result.Path = Holder.empty() ? fileAt(Caller) : Holder;
  if (isNvidias(Result.Path))
    return std::nullopt;
  Result.Size = abi::sizeOfImage(Result.Start, copySafely);
  if (Result.Size == 0 || Result.Size > MaxImageBytes)
    return std::nullopt;
  // A program may also fill one static buffer with one image after another.
  if (!Holder.empty() && Result.Start != Code)
    return Result;
  Result.Copy = Result.bytes();
  return Result.Copy.empty() ? std::nullopt : std::optional(std::move(Result));
}

std::optional<Image> Image::inFile(const char *Path) {
  Image Result;
  Result.Copy = contentsOf(Path);
  Result.Path = Path;
  return Result.Copy.empty() ? std::nullopt : std::optional(std::move(Result));
}

std::string Image::origin() const { return isFile() ? Path : fileNameOf(Path); }

std::string Image::bytes() const {
  if (!Copy.empty())
    return Copy;
  std::string Read(Size, '\0');
  return copySafely(Read.data(), Start, Size) ? std::move(Read) : "";
}

} // namespace warpheat::driver
