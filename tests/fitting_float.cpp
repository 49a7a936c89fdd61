#include "fitting_models.hpp"

namespace btd::test {

template Result fit(const ModelKind&, const TensorRef<const float>&, const Ranks&,
                    const Constraints<float>&, const Options&);
template Result fit(const ModelKind&, const TensorRef<const float>&, const Ranks&,
                    const AnyUpdate<float>&, const Options&);
template Constraints<float> constraints_for(Feasible, const Factors&);

}  // namespace btd::test
