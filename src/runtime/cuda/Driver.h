#ifndef WARPHEAT_RUNTIME_CUDA_DRIVER_H
#define WARPHEAT_RUNTIME_CUDA_DRIVER_H

namespace warpheat::runtime::backend {

/// A function of the driver, which the program need not have linked; or null.
/// \p Known remembers it.
void *driverFunction(const char *Name, void *&Known);

} // namespace warpheat::runtime::backend

#endif
