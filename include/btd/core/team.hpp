#pragma once

#include <concepts>
#include <span>
#include <string>
#include <vector>

#include "btd/core/error.hpp"
#include "btd/core/matrix_ref.hpp"
#include "btd/core/shape.hpp"

namespace btd::detail {

/// What one process has put into its exchanges with the others.
struct Traffic {
  Index bytes = 0;
  Index exchanges = 0;
};

enum class Onto : std::uint8_t { all, first };

/// The processes that share a fit. All of them make the same calls in the same order, each from the
/// thread that began the fit, and get the same bits back. btd/mpi/ implements it.
class Team {
 public:
  virtual ~Team() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] virtual int on_this_machine() const = 0;
  [[nodiscard]] virtual Traffic traffic() const = 0;

  /// Replaces each value by its sum over the processes.
  virtual void add(std::span<double> values) const = 0;
  virtual void add(std::span<float> values) const = 0;

  [[nodiscard]] virtual double largest(double value) const = 0;

  void wait_for_all() const { static_cast<void>(largest(0)); }

  /// Every process's values, one list after another.
  [[nodiscard]] virtual std::vector<double> gather(std::span<const double> values,
                                                   Onto onto) const = 0;
  [[nodiscard]] virtual std::vector<float> gather(std::span<const float> values,
                                                  Onto onto) const = 0;

  /// If any process has a cause, throws InvalidArgument with the first, on all of them.
  virtual void refuse_together(const std::string& cause) const = 0;
};

/// The part of a tensor that this process holds: along `mode`, the indices from `first` on, out of
/// `whole`. Without a team, it holds everything.
struct Slab {
  const Team* team = nullptr;
  int mode = 0;
  Index first = 0;
  Index whole = 0;

  [[nodiscard]] bool cuts(ModeSet modes) const { return team != nullptr && modes.contains(mode); }

  [[nodiscard, gnu::noinline]] Shape whole_shape(const Shape& own) const {
    return team != nullptr ? own.with(mode, whole) : own;
  }

  [[nodiscard]] Shape whole_position(const Shape& own) const {
    return own.with(mode, own[mode] + first);
  }

  /// For the matrix whose rows run along a mode of this tensor.
  [[nodiscard]] Slab of_matrix(int along) const {
    return team != nullptr && along == mode ? Slab{team, 0, first, whole} : Slab{};
  }
};

// These combine what each process has found in its slab. The team may be null.

inline double total(const Team* team, double value) {
  if (team != nullptr) team->add({&value, 1});
  return value;
}

/// In place, for a matrix without gaps.
template <Real S>
MatrixRef<S> total(const Team* team, MatrixRef<S> X) {
  if (team != nullptr) team->add(std::span<S>(X.data, static_cast<std::size_t>(X.rows * X.cols)));
  return X;
}

inline double largest_of(const Team* team, double value) {
  return team != nullptr ? team->largest(value) : value;
}

inline double smallest_of(const Team* team, double value) { return -largest_of(team, -value); }

inline bool any_of(const Team* team, bool holds) { return largest_of(team, holds ? 1 : 0) > 0; }

/// Whether this is the first of the processes that have the largest value.
inline bool leads_team(const Team* team, double value) {
  if (team == nullptr) return true;
  const double claim = value < team->largest(value) ? team->size() : team->rank();
  return team->largest(-claim) == -team->rank();
}

/// Runs a check that may refuse on some processes only, and then refuses on all. The check itself
/// must not call the team.
template <std::invocable Check>
void check_together(const Team* team, const Check& check) {
  std::string cause;
  try {
    check();
  } catch (const InvalidArgument& refusal) {
    if (team == nullptr) throw;
    cause = refusal.what();
  }
  if (team != nullptr) team->refuse_together(cause);
}

}  // namespace btd::detail
