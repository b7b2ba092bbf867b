// What differs between NVRTC and the host compiler. A kernel is a function of its parameters and a block index:
// on the GPU the threads of a block share its loops, and on the CPU one thread runs them all.
#pragma once
#include "generated/constants.cuh"

// Newer drivers take more, so without this a kernel that outgrew the older ones would pass every test.
#define PARAMETERS_FIT(Params) static_assert(sizeof(isodop::Params) <= 4096, "a kernel takes at most 4,096 bytes");

#ifdef __CUDACC__

#define INLINE __device__ __forceinline__
#define OUT_OF_LINE __device__ __noinline__
#define INLINE_LAMBDA
#define SHARED __shared__
#define UNROLL _Pragma("unroll")
#define UNROLL_ON_GPU UNROLL
#define KEEP_LOOP _Pragma("unroll 1")
// `resident` blocks must fit on a multiprocessor at once, which caps the registers of a thread.
#define KERNEL(name, Params, resident, ...)                                       \
  PARAMETERS_FIT(Params)                                                          \
  extern "C" __global__ void __launch_bounds__(isodop::BLOCK_THREADS, resident)   \
      name(const __grid_constant__ isodop::Params params) {                       \
    isodop::__VA_ARGS__(params, blockIdx.x);                                      \
  }

namespace isodop {

constexpr int BLOCK_THREADS = GPU_BLOCK_THREADS;
INLINE int thread_rank() { return threadIdx.x; }
INLINE void sync_block() { __syncthreads(); }
INLINE void prefetch(const void*) {}  // other threads run during the wait

}  // namespace isodop

#else

#include <math.h>
#include <string.h>

#define INLINE inline __attribute__((always_inline))
#define OUT_OF_LINE inline __attribute__((noinline))
#define INLINE_LAMBDA __attribute__((always_inline))
#define SHARED
#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL_ON_GPU  // left whole for the vectoriser
#define KEEP_LOOP
// Several host threads call this at once and take blocks from one counter.
#define KERNEL(name, Params, resident, ...)                                              \
  PARAMETERS_FIT(Params)                                                                 \
  extern "C" __attribute__((visibility("default"))) void name(                           \
      const isodop::Params* params, long long* next_block, long long blocks) {           \
    for (long long block; (block = __atomic_fetch_add(next_block, 1, __ATOMIC_RELAXED)) < blocks;) \
      isodop::__VA_ARGS__(*params, int(block));                                          \
  }

namespace isodop {

constexpr int BLOCK_THREADS = 1;
INLINE int thread_rank() { return 0; }
INLINE void sync_block() {}
INLINE void prefetch(const void* place) { __builtin_prefetch(place); }

}  // namespace isodop

#endif

namespace isodop {

using ::floor;
using ::fma;
using ::fmod;
using ::rint;
using ::sqrt;

constexpr double PI = 3.141592653589793;

template <class To, class From>
INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

INLINE double no_value() { return bit_cast<double>(0x7ff8000000000000ULL); }

}  // namespace isodop
