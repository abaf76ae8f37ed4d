"""The one JIT decorator, the SIMD vector type and the thread pool."""
