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
  /// Returns the name of the file that holds the image, or that loaded it.
  const std::string &origin() const { return Origin; }

private:
  /// An image inside a program or library is read only when it is needed. Any
  /// other may be freed as soon as it is loaded, and so is copied.
  const char *Start = nullptr;
  size_t Size = 0;
  std::string Copy;
  std::string Origin;
};

/// Returns the file's contents, or an empty string if it cannot be read.
std::string contentsOf(const std::string &Path);

} // namespace warpheat::driver

#endif
