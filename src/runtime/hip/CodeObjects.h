#ifndef WARPHEAT_RUNTIME_HIP_CODEOBJECTS_H
#define WARPHEAT_RUNTIME_HIP_CODEOBJECTS_H

namespace warpheat::runtime {

// These note each instrumented source file in a module that HIP has loaded.
void findCountsInImage(void *Module, const void *Image);
void findCountsInFile(void *Module, const char *Path);

} // namespace warpheat::runtime

#endif
