extern "C" __global__ void branch(int *Out) {
  if (Out[threadIdx.x] > 0)
    atomicAdd(Out, 1);
#ifdef CHANGED
  if (Out[threadIdx.x] > 5)
    atomicAdd(Out, 2);
#endif
}

extern "C" int host(int Value) { return Value > 3 ? Value / 3 : Value; }
