#pragma once

#include <functional>
#include <string>
#include <utility>

#include "btd/stats/progress.hpp"

namespace btd {

/// A named number measured after each iteration. Your own is a name and a function.
struct Statistic {
  std::string name;
  std::function<double(const Progress&)> measure;
};

namespace stat {

inline Statistic iteration() { return {"iteration", &Progress::iteration}; }
inline Statistic stage() { return {"stage", &Progress::stage}; }
inline Statistic seconds() { return {"seconds", &Progress::seconds}; }
inline Statistic objective() { return {"objective", &Progress::objective}; }
inline Statistic relative_error() { return {"relative_error", &Progress::relative_error}; }
inline Statistic objective_ratio() { return {"objective_ratio", &Progress::objective_ratio}; }
inline Statistic gradient_norm() { return {"gradient_norm", &Progress::gradient_norm}; }

inline Statistic normal_cone_distance() {
  return {"normal_cone_distance", &Progress::normal_cone_distance};
}
inline Statistic iterate_difference() {
  return {"iterate_difference", &Progress::iterate_difference};
}

inline Statistic of_factor(const char* prefix, double (Progress::*method)(FactorId) const,
                           FactorId factor) {
  return {prefix + factor.name(),
          [method, factor](const Progress& progress) { return (progress.*method)(factor); }};
}
inline Statistic step_size(FactorId factor) {
  return of_factor("step_size_", &Progress::step_size, factor);
}
inline Statistic lipschitz_constant(FactorId factor) {
  return of_factor("lipschitz_constant_", &Progress::lipschitz_constant, factor);
}
inline Statistic factor_norm(FactorId factor) {
  return of_factor("factor_norm_", &Progress::factor_norm, factor);
}

}  // namespace stat

/// Stops a fit once a statistic reaches a threshold. An undefined value never does.
struct StopRule {
  Statistic statistic;
  double threshold = 0;
  bool from_above = true;

  [[nodiscard]] bool is_met_by(double value) const {
    return from_above ? value <= threshold : value >= threshold;
  }
};

inline StopRule at_most(Statistic statistic, double threshold) {
  return {std::move(statistic), threshold, true};
}
inline StopRule at_least(Statistic statistic, double threshold) {
  return {std::move(statistic), threshold, false};
}

}  // namespace btd
