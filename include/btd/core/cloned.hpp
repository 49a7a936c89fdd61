#pragma once

#include <memory>
#include <utility>

namespace btd::detail {

/// An owning pointer that copies what it points to, through `clone()`.
template <class T>
class Cloned {
 public:
  explicit Cloned(T* owned) : owned_(owned) {}
  Cloned(const Cloned& other) : owned_(other.owned_->clone()) {}
  Cloned(Cloned&&) noexcept = default;
  Cloned& operator=(Cloned other) noexcept {
    owned_ = std::move(other.owned_);
    return *this;
  }
  ~Cloned() = default;

  T* operator->() const { return owned_.get(); }

 private:
  std::unique_ptr<T> owned_;
};

}  // namespace btd::detail
