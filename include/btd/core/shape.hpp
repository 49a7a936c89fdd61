#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <type_traits>

#include "btd/core/error.hpp"

namespace btd {

using Index = std::ptrdiff_t;

/// The scalars that btd computes in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// A Real, const or not: what a view may point to.
template <class T>
concept RealElement = Real<std::remove_const_t<T>>;

inline constexpr int max_order = 16;

enum class StorageOrder : std::uint8_t { column_major, row_major };

/// One integer per mode, held inline: sizes, strides, ranks or a position.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<Index> values) : Shape(values.begin(), values.end()) {}

  template <std::input_iterator Iterator>
  Shape(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<Index>(*first));
  }

  [[gnu::noinline]] static Shape filled(int order, Index value) {
    Shape shape;
    while (shape.order() < order) shape.push_back(value);
    return shape;
  }

  void push_back(Index value) {
    if (order_ == max_order) detail::refuse("a tensor may have at most ", max_order, " modes");
    (*this)[order_++] = value;
  }

  [[nodiscard]] int order() const { return order_; }
  Index& operator[](int mode) { return values_[static_cast<std::size_t>(mode)]; }
  Index operator[](int mode) const { return values_[static_cast<std::size_t>(mode)]; }
  [[nodiscard]] const Index* begin() const { return values_.data(); }
  [[nodiscard]] const Index* end() const { return values_.data() + order_; }

  /// The product of the values: the number of entries in a tensor of this shape.
  [[nodiscard]] Index count() const {
    Index product = 1;
    for (const Index value : *this) product *= value;
    return product;
  }

  [[nodiscard]] Shape with(int mode, Index value) const {
    Shape changed = *this;
    changed[mode] = value;
    return changed;
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    for (int mode = 0; mode < shape.order(); ++mode) out << (mode > 0 ? " x " : "") << shape[mode];
    return out;
  }

 private:
  std::array<Index, max_order> values_{};
  int order_ = 0;
};

/// The strides of a tensor stored without gaps.
[[gnu::noinline]] inline Shape dense_strides(const Shape& shape, StorageOrder storage) {
  Shape strides = shape;
  Index stride = 1;
  for (int step = 0; step < shape.order(); ++step) {
    const int mode = storage == StorageOrder::column_major ? step : shape.order() - 1 - step;
    strides[mode] = stride;
    stride *= shape[mode];
  }
  return strides;
}

/// A set of modes.
class ModeSet {
 public:
  constexpr ModeSet() = default;
  constexpr ModeSet(std::initializer_list<int> modes) {
    for (const int mode : modes) insert(mode);
  }

  /// Modes 0 to order - 1.
  static constexpr ModeSet all(int order = max_order) {
    ModeSet set;
    set.bits_ = (1U << order) - 1U;
    return set;
  }

  constexpr void insert(int mode) {
    if (mode < 0 || mode >= max_order) {
      detail::refuse("mode ", mode, " does not exist: modes run from 0 to at most ", max_order - 1);
    }
    bits_ |= 1U << mode;
  }

  [[nodiscard]] constexpr bool contains(int mode) const { return ((bits_ >> mode) & 1U) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }

  friend constexpr ModeSet operator|(ModeSet a, ModeSet b) {
    a.bits_ |= b.bits_;
    return a;
  }
  friend constexpr ModeSet operator-(ModeSet a, ModeSet b) {
    a.bits_ &= ~b.bits_;
    return a;
  }
  friend constexpr bool operator==(ModeSet, ModeSet) = default;

  friend std::ostream& operator<<(std::ostream& out, ModeSet set) {
    const char* separator = "";
    for (int mode = 0; mode < max_order; ++mode) {
      if (!set.contains(mode)) continue;
      out << separator << mode;
      separator = ", ";
    }
    return out;
  }

 private:
  std::uint32_t bits_ = 0;
};

namespace detail {

/// GCC makes a library call of std::pow(x, 2).
constexpr double square(double x) { return x * x; }

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) {
  return divide_up(value, multiple) * multiple;
}

/// "(1, 2, 3)"
[[gnu::cold]] inline std::string as_index(const Shape& position) {
  std::string index = "(";
  for (const Index i : position) index += text(index.size() > 1 ? ", " : "", i);
  return index + ')';
}

inline void require_position(const Shape& position, const Shape& shape) {
  bool inside = position.order() == shape.order();
  for (int d = 0; inside && d < shape.order(); ++d) {
    inside = 0 <= position[d] && position[d] < shape[d];
  }
  if (!inside) refuse("index ", as_index(position), " lies outside the size ", shape);
}

/// Subscripts a standard container with a signed index.
template <class Container>
constexpr decltype(auto) at(Container& container, Index index) {
  return container[static_cast<std::size_t>(index)];
}

}  // namespace detail
}  // namespace btd
