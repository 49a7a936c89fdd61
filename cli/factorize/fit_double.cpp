#include "factorize/fit_any_model.hpp"

namespace btd::cli {

FitResult fit_model(const TensorRef<const double>& data, const FitRequest& request) {
  return fit_any_model(data, request);
}

}  // namespace btd::cli
