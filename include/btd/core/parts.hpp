#pragma once

#include <numeric>
#include <span>
#include <tuple>
#include <vector>

#include "btd/core/random.hpp"

namespace btd::detail {

template <class T>
struct ElementOf {
  using type = T;
};
template <class T>
struct ElementOf<std::vector<T>> {
  using type = T;
};

/// T, or the element type of a std::vector.
template <class T>
using Element = ElementOf<T>::type;

/// A tuple of parts that can be visited in a shuffled order. A std::vector counts as its elements,
/// which gives a pipeline whose length is known only at run time.
template <class... Ts>
class Parts {
 public:
  explicit Parts(Ts... parts) : parts_(std::move(parts)...) {
    for_each([&](auto& /*part*/, int index) { order_.push_back(index); });
  }

  [[nodiscard]] int size() const { return static_cast<int>(order_.size()); }
  [[nodiscard]] const std::tuple<Ts...>& tuple() const { return parts_; }
  /// The new order does not depend on the last, so a checkpoint need not hold it.
  void shuffle(Random& random) {
    for (int position = 0; position < size(); ++position) at(order_, position) = position;
    random.shuffle(std::span(order_));
  }

  /// Which part runs at a position of the current order.
  [[nodiscard]] int index_at(int position) const { return at(order_, position); }

  /// Calls `visit(part, index)` on each part, as listed.
  template <class Visit>
  void for_each(Visit visit) {
    walk(parts_, visit);
  }
  template <class Visit>
  void for_each(Visit visit) const {
    walk(parts_, visit);
  }

  /// Calls `visit(part)` on the part that runs at a position.
  template <class Visit>
  void at_position(int position, Visit visit) {
    for_each([&, wanted = index_at(position)](auto& part, int index) {
      if (index == wanted) visit(part);
    });
  }

 private:
  template <class Tuple, class Visit>
  static void walk(Tuple& parts, Visit& visit) {
    int index = 0;
    const auto flatten = [&]<class T>(T& part) {
      if constexpr (std::same_as<Element<std::remove_const_t<T>>, std::remove_const_t<T>>) {
        visit(part, index++);
      } else {
        for (auto& element : part) visit(element, index++);
      }
    };
    std::apply([&](auto&... part) { (flatten(part), ...); }, parts);
  }

  std::tuple<Ts...> parts_;
  std::vector<int> order_;
};

}  // namespace btd::detail
