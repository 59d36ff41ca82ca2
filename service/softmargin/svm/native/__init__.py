"""What compiled and threaded code stands on: numba's set-up, SIMD vectors and the one thread pool."""
