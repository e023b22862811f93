#ifndef WARPHEAT_DRIVER_JIT_OBJECTS_H
#define WARPHEAT_DRIVER_JIT_OBJECTS_H

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace warpheat::driver {

/// What is known of some objects of a compiler or the driver, by their handles.
/// Any thread may use this, but only one at a time uses each object.
template <typename Object> class WatchedObjects {
public:
  /// The table is never destroyed, since the program's destructors may still
  /// destroy their objects.
  static WatchedObjects &all() {
    static auto *Only = new WatchedObjects;
    return *Only;
  }

  void add(void *Handle, Object Added) {
    const std::scoped_lock Held(Lock);
    Objects[Handle] = std::move(Added);
  }
  /// Returns null if the object is not watched.
  Object *find(void *Handle) {
    const std::scoped_lock Held(Lock);
    const auto Found = Objects.find(Handle);
    return Found == Objects.end() ? nullptr : &Found->second;
  }
  void remove(void *Handle) {
    const std::scoped_lock Held(Lock);
    Objects.erase(Handle);
  }

private:
  std::mutex Lock;
  std::map<void *, Object> Objects;
};

/// Returns the strings in the form that the compilers take.
inline std::vector<const char *>
pointersTo(const std::vector<std::string> &Strings) {
  std::vector<const char *> Pointers;
  Pointers.reserve(Strings.size());
  for (const std::string &String : Strings)
    Pointers.push_back(String.c_str());
  return Pointers;
}

} // namespace warpheat::driver

#endif
