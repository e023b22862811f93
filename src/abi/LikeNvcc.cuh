// The launcher includes this where Clang compiles in nvcc's place. Clang's
// headers multiply for a power with an integer exponent, where C++ and nvcc
// work in double. An overload with enable_if wins over one without.

__device__ inline double pow(float Base, int Exponent)
    __attribute__((enable_if(true, ""))) {
  return pow(static_cast<double>(Base), static_cast<double>(Exponent));
}
__device__ inline double pow(double Base, int Exponent)
    __attribute__((enable_if(true, ""))) {
  return pow(Base, static_cast<double>(Exponent));
}
namespace std {
using ::pow;
}
