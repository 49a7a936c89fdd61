#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "btd/core/shape.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace btd::detail {

inline constexpr Index huge_page = Index{1} << 21;

/// Touching fresh memory page by page costs as much as a pass over it. So a large block asks for
/// huge pages, and a middling one for all of its pages at once.
inline void speed_first_touch([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE) && defined(MADV_POPULATE_WRITE)
  constexpr std::size_t page = 4096;
  const bool is_large = bytes >= huge_page;
  const std::size_t unit = is_large ? huge_page : page;
  if (bytes >= 8 * page && std::align(unit, unit, memory, bytes) != nullptr)
    ::madvise(memory, bytes / unit * unit, is_large ? MADV_HUGEPAGE : MADV_POPULATE_WRITE);
#endif
}

/// Aligns to a cache line, and gives a large block whole huge pages.
template <Real S>
struct AlignedAllocator {
  using value_type = S;

  [[gnu::noinline]] static S* allocate(std::size_t count) {
    const auto bytes = static_cast<std::size_t>(
        round_up(static_cast<Index>(count * sizeof(S)), static_cast<Index>(alignment(count))));
    void* const memory = ::operator new(bytes, alignment(count));
    speed_first_touch(memory, bytes);
    return static_cast<S*>(memory);
  }
  static void deallocate(S* memory, std::size_t count) {
    ::operator delete(memory, alignment(count));
  }
  bool operator==(const AlignedAllocator&) const = default;

 private:
  static std::align_val_t alignment(std::size_t count) {
    return static_cast<std::align_val_t>(count * sizeof(S) >= huge_page / 2 ? huge_page : 64);
  }
};

/// Aligned, uninitialized storage that grows and never shrinks, so reuse does not allocate.
template <Real S>
class Buffer {
 public:
  [[nodiscard]] S* data() const { return data_.get(); }

  /// Room for `count` values. The contents are lost when the buffer has to grow.
  S* reserve(Index count) {
    if (!data_ || count > capacity_) grow(count);
    return data_.get();
  }

 private:
  struct Release {
    std::size_t count;
    void operator()(S* data) const { AlignedAllocator<S>::deallocate(data, count); }
  };

  [[gnu::noinline]] void grow(Index count) {
    const auto size = static_cast<std::size_t>(count);
    data_.reset();
    data_ = {AlignedAllocator<S>::allocate(size), Release{size}};
    capacity_ = count;
  }

  std::unique_ptr<S, Release> data_;
  Index capacity_ = 0;
};

/// Room for `count` values that belongs to this thread and to the one use that `Tag` names.
template <Real S, class Tag>
[[gnu::noinline]] S* thread_scratch(Index count) {
  thread_local Buffer<S> buffer;
  return buffer.reserve(count);
}

}  // namespace btd::detail
