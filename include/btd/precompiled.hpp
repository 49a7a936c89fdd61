#pragma once

// Under BTD_PRECOMPILED, the solver is left to two source files of the program, one for each
// scalar. Each defines BTD_COMPILE_FOR as float or double, and includes btd.hpp.

#include "btd/models/cp.hpp"
#include "btd/models/tucker.hpp"
#include "btd/models/tucker1.hpp"
#include "btd/strategies/diagnostics.hpp"
#include "btd/strategy.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define BTD_SOLVER(TEMPLATE, S)                                                             \
  TEMPLATE Solved<S> solve(Task<S>&&, Solver<S>*);                                          \
  TEMPLATE Solved<S> solve_by(const Strategy&, Task<S>, Task<S>);                           \
  TEMPLATE Solved<S> solve_at_found_ranks(const RankSearch&, const Strategy&, Task<S>);     \
  TEMPLATE Solved<S> least_squares_start(const Task<S>&);                                   \
  TEMPLATE Solved<S> retry_runaway(Solved<S>);                                              \
  TEMPLATE Task<S> with_checkpoints(Task<S>, const Strategy&);                              \
  TEMPLATE Diagnostics diagnose_dense(Task<S>&, MatrixRef<const S>, MatrixRef<const S>);    \
  TEMPLATE std::unique_ptr<LocalModel<S>> general_objective(Workspace<S>&,                  \
                                                            const ObjectiveTerms<S>&);      \
  TEMPLATE Magnitude state_sparse(const SparseTensor<S>&, const Shape&, bool, Threads,      \
                                  ObjectiveTerms<S>&);                                      \
  TEMPLATE Diagnostics diagnose_sparse(Task<S>&,                                            \
                                       const std::function<TensorRef<const S>(FactorId)>&); \
  TEMPLATE std::shared_ptr<const AnyLoss<S>> hold_loss<S>(const losses::L2&);               \
  TEMPLATE std::shared_ptr<const AnyLoss<S>> hold_loss<S>(const losses::L1&);               \
  TEMPLATE std::shared_ptr<const AnyLoss<S>> hold_loss<S>(const losses::Huber&);            \
  TEMPLATE std::shared_ptr<const AnyLoss<S>> hold_loss<S>(const losses::KL&);               \
  TEMPLATE std::shared_ptr<const AnyLoss<S>> hold_loss<S>(const losses::ItakuraSaito&);     \
  TEMPLATE std::shared_ptr<const AnyLoss<S>> hold_loss<S>(const losses::CrossEntropy&);     \
  TEMPLATE class Tucker1Subproblems<S>;                                                     \
  TEMPLATE class CPSubproblems<S>;                                                          \
  TEMPLATE class TuckerSubproblems<S>;
// NOLINTEND(bugprone-macro-parentheses)

namespace btd::detail {

BTD_SOLVER(extern template, float)
BTD_SOLVER(extern template, double)

#ifdef BTD_COMPILE_FOR
BTD_SOLVER(template, BTD_COMPILE_FOR)
#endif

}  // namespace btd::detail

#undef BTD_SOLVER
