#ifndef WARPHEAT_DRIVER_IMAGE_H
#define WARPHEAT_DRIVER_IMAGE_H

#include <optional>
#include <string>

namespace warpheat::driver {

/// The bytes from which the driver has loaded a module: a fat binary, a cubin
/// or PTX. Only `warpheat` looks inside, in a process of its own.
class Image {
public:
  /// Returns nothing for a truncated image, or for one that belongs to NVIDIA's
  /// libraries. \p Caller is an address in the code that loaded the image.
  static std::optional<Image> inMemory(const void *Code, const void *Caller);
  static std::optional<Image> inFile(const char *Path);

  /// Returns the image's bytes, or an empty string if they can no longer be
  /// read.
  std::string bytes() const;
  /// Returns the path of the file that holds the image, or that loaded it.
  const std::string &path() const { return Path; }
  /// Returns that file's name for a message.
  std::string origin() const;
  bool isFile() const { return Start == nullptr; }
  /// Returns true if a compiler has put the image into a program or library.
  bool isEmbedded() const { return Copy.empty(); }

private:
  /// An image inside a program or library is read only when it is needed. Any
  /// other may be freed as soon as it is loaded, and so is copied.
  const char *Start = nullptr;
  size_t Size = 0;
  std::string Copy;
  std::string Path;
};

} // namespace warpheat::driver

#endif
