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
    // Touching a large buffer page by page costs as much as a pass over it; huge pages do not.
    constexpr Index huge_page = Index{1} << 21;
    Index bytes = count * Index{sizeof(S)};
    const bool huge = bytes >= huge_page / 2;
    if (huge) bytes = round_up(bytes, huge_page);
    const auto alignment = static_cast<std::align_val_t>(huge ? huge_page : 64);
    data_.reset();
    data_ = {static_cast<S*>(::operator new(static_cast<std::size_t>(bytes), alignment)),
             Release{alignment}};
    capacity_ = count;
#if defined(MADV_HUGEPAGE)
    if (huge) ::madvise(data_.get(), static_cast<std::size_t>(bytes), MADV_HUGEPAGE);
#endif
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
