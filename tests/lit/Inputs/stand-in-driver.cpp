// A libcuda.so.1 that only names a device, for tests that make up their times.

#include <cstdio>

extern "C" {
int cuInit(unsigned /*Flags*/) { return 0; }

int cuDeviceGetCount(int *Count) {
  *Count = 1;
  return 0;
}

int cuDriverGetVersion(int *Version) {
  *Version = 13000;
  return 0;
}

int cuDeviceGet(int *Device, int Index) {
  *Device = Index;
  return 0;
}

int cuDeviceGetName(char *Name, int Room, int /*Device*/) {
  return std::snprintf(Name, Room, "a stand-in") < 0 ? 1 : 0;
}

int cuDeviceGetUuid(void * /*Uuid*/, int /*Device*/) { return 0; }

int cuDeviceGetAttribute(int *Value, int Attribute, int /*Device*/) {
  constexpr int MajorVersion = 75;
  *Value = Attribute == MajorVersion ? 9 : 0;
  return 0;
}
}
