#ifndef WARPHEAT_ABI_FORWARDEDCALLS_H
#define WARPHEAT_ABI_FORWARDEDCALLS_H

#define WARPHEAT_IN_STREAM(EACH, Name, Parameters, Arguments)                  \
  EACH(Name, Parameters, Arguments) EACH(Name##_ptsz, Parameters, Arguments)

#define WARPHEAT_LAUNCH(EACH, Name)                                            \
  WARPHEAT_IN_STREAM(EACH, Name,                                               \
                     (const void *Stub, Dim3 Grid, Dim3 Block,                 \
                      void **Arguments, size_t SharedBytes, void *Stream),     \
                     (Stub, Grid, Block, Arguments, SharedBytes, Stream))

/// Applies EACH to the CUDA calls that need the runtime's hooks. It gets the
/// name, the parameter list and the argument list of each.
#define WARPHEAT_FORWARDED_CALLS(EACH)                                         \
  EACH(cudaDeviceReset, (), ())                                                \
  EACH(cudaFuncGetAttributes, (void *Result, const void *Stub),                \
       (Result, Stub))                                                         \
  EACH(cudaFuncSetAttribute, (const void *Stub, int Attribute, int Value),     \
       (Stub, Attribute, Value))                                               \
  EACH(cudaFuncSetCacheConfig, (const void *Stub, int Value), (Stub, Value))   \
  EACH(cudaOccupancyMaxActiveBlocksPerMultiprocessor,                          \
       (int *Result, const void *Stub, int Threads, size_t SharedBytes),       \
       (Result, Stub, Threads, SharedBytes))                                   \
  EACH(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,                 \
       (int *Result, const void *Stub, int Threads, size_t SharedBytes,        \
        unsigned Flags),                                                       \
       (Result, Stub, Threads, SharedBytes, Flags))                            \
  WARPHEAT_IN_STREAM(EACH, cudaGraphLaunch, (void *Graph, void *Stream),       \
                     (Graph, Stream))                                          \
  WARPHEAT_IN_STREAM(EACH, cudaLaunchKernelExC,                                \
                     (const void *Config, const void *Stub, void **Arguments), \
                     (Config, Stub, Arguments))                                \
  WARPHEAT_LAUNCH(EACH, cudaLaunchKernel)                                      \
  WARPHEAT_LAUNCH(EACH, cudaLaunchCooperativeKernel)

#endif
