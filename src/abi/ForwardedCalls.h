#ifndef WARPHEAT_ABI_FORWARDEDCALLS_H
#define WARPHEAT_ABI_FORWARDEDCALLS_H

#define WARPHEAT_IN_STREAM(EACH, Name, Parameters, Arguments)                  \
  EACH(Name, Parameters, Arguments) EACH(Name##_ptsz, Parameters, Arguments)

#define WARPHEAT_LAUNCH(EACH, Name)                                            \
  WARPHEAT_IN_STREAM(EACH, Name,                                               \
                     (const void *Stub, Dim3 Grid, Dim3 Block,                 \
                      void **Arguments, size_t SharedBytes, void *Stream),     \
                     (Stub, Grid, Block, Arguments, SharedBytes, Stream))

/// The calls of CUDA that need the runtime, each with its parameters and their
/// names.
#define WARPHEAT_FORWARDED_CALLS(EACH)                                         \
  EACH(cudaDeviceReset, (), ())                                                \
  EACH(cudaFuncGetAttributes, (void *Into, const void *Stub), (Into, Stub))    \
  EACH(cudaFuncSetAttribute, (const void *Stub, int Which, int Value),         \
       (Stub, Which, Value))                                                   \
  EACH(cudaFuncSetCacheConfig, (const void *Stub, int Value), (Stub, Value))   \
  EACH(cudaOccupancyMaxActiveBlocksPerMultiprocessor,                          \
       (int *Into, const void *Stub, int Threads, size_t SharedBytes),         \
       (Into, Stub, Threads, SharedBytes))                                     \
  EACH(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,                 \
       (int *Into, const void *Stub, int Threads, size_t SharedBytes,          \
        unsigned Flags),                                                       \
       (Into, Stub, Threads, SharedBytes, Flags))                              \
  WARPHEAT_IN_STREAM(EACH, cudaGraphLaunch, (void *Graph, void *Stream),       \
                     (Graph, Stream))                                          \
  WARPHEAT_IN_STREAM(EACH, cudaLaunchKernelExC,                                \
                     (const void *Config, const void *Stub, void **Arguments), \
                     (Config, Stub, Arguments))                                \
  WARPHEAT_LAUNCH(EACH, cudaLaunchKernel)                                      \
  WARPHEAT_LAUNCH(EACH, cudaLaunchCooperativeKernel)

#endif
