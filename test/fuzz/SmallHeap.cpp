// A few bytes may rightly ask for a gigabyte, as the offsets of an empty matrix do. Refusing large
// blocks keeps the fuzzers fast, and tries the paths that run when memory is short.

#include <cstdlib>
#include <new>

void *operator new(size_t bytes) {
  constexpr size_t largest = size_t{32} << 20;
  void *block = bytes <= largest ? std::malloc(bytes) : nullptr;
  if (!block)
    throw std::bad_alloc();
  return block;
}

void *operator new(size_t bytes, const std::nothrow_t & /*tag*/) noexcept {
  return std::malloc(bytes);
}
void operator delete(void *block) noexcept { std::free(block); }
void operator delete(void *block, size_t /*bytes*/) noexcept { std::free(block); }
