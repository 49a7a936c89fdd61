#pragma once

#include <cstdint>
#include <type_traits>

// Lane-by-lane choices, which kernels use in place of `a > b ? x : y` on vectors. GCC fixes the
// type of a comparison where it is written, so one outside an AVX-512 function runs a lane at a
// time.
//
// The first argument is an aligned vector, and each other may be a scalar. Vectors cannot pass by
// value, so a result is a temporary that lasts to the end of its statement.
namespace btd::kernels {

enum class Relation : std::uint8_t { above, below, at_least, equal };

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a list of attributes.
#define BTD_BLEND(ATTRIBUTES, WIDE)                                                          \
  template <Relation R, class V>                                                             \
    requires((sizeof(V) == 64) == (WIDE))                                                    \
  [[ATTRIBUTES]] inline void blend(V& out, const V& a, const V& b, const V& x, const V& y) { \
    if constexpr (R == Relation::above) out = a > b ? x : y;                                 \
    if constexpr (R == Relation::below) out = a < b ? x : y;                                 \
    if constexpr (R == Relation::at_least) out = a >= b ? x : y;                             \
    if constexpr (R == Relation::equal) out = a == b ? x : y;                                \
  }
// NOLINTEND(bugprone-macro-parentheses)
BTD_BLEND(gnu::always_inline, false)
#ifdef __x86_64__
BTD_BLEND(gnu::target("avx512f,avx512dq"), true)
#endif
#undef BTD_BLEND

/// A vector as it is, or a scalar in every lane.
template <class V, class T>
[[gnu::always_inline]] inline const V& as_vector(const T& value, V&& out = V{}) {
  if constexpr (std::is_arithmetic_v<T>) {
    return out = static_cast<std::remove_cvref_t<decltype(out[0])>>(value) - V{};
  } else {
    return out = value;
  }
}

template <Relation R>
struct Select {
  template <class V, class B, class X, class Y>
  [[gnu::always_inline]] const V& operator()(const V& a, const B& b, const X& x, const Y& y,
                                             std::type_identity_t<V>&& out = V{}) const {
    blend<R>(out, a, as_vector<V>(b), as_vector<V>(x), as_vector<V>(y));
    return out;
  }
};

/// if_above(a, b, x, y) is a > b ? x : y.
inline constexpr Select<Relation::above> if_above;
inline constexpr Select<Relation::below> if_below;
inline constexpr Select<Relation::at_least> if_at_least;
inline constexpr Select<Relation::equal> if_equal;

/// These two give b where either is NaN.
template <class V, class B>
[[gnu::always_inline]] inline const V& larger(const V& a, const B& b,
                                              std::type_identity_t<V>&& out = V{}) {
  return out = if_above(a, b, a, b);
}
template <class V, class B>
[[gnu::always_inline]] inline const V& smaller(const V& a, const B& b,
                                               std::type_identity_t<V>&& out = V{}) {
  return out = if_below(a, b, a, b);
}

}  // namespace btd::kernels
