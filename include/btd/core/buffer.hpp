#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "btd/core/shape.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace btd::detail {

inline constexpr Index huge_page = Index{1} << 21;

/// Touching fresh memory page by page costs as much as a pass over it; huge pages do not.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
    ::madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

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
    std::align_val_t alignment;
    void operator()(S* data) const { ::operator delete(data, alignment); }
  };

  [[gnu::noinline]] void grow(Index count) {
    Index bytes = count * Index{sizeof(S)};
    const bool huge = bytes >= huge_page / 2;
    if (huge) bytes = round_up(bytes, huge_page);
    const auto alignment = static_cast<std::align_val_t>(huge ? huge_page : 64);
    data_.reset();
    data_ = {static_cast<S*>(::operator new(static_cast<std::size_t>(bytes), alignment)),
             Release{alignment}};
    capacity_ = count;
    prefer_huge_pages(data_.get(), static_cast<std::size_t>(bytes));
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
