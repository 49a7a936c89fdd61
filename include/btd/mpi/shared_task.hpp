#pragma once

// Turns data into one slab of a team's data, and a task on it into this process's part of a fit.

#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <thread>

#include "btd/mpi/agreement.hpp"
#include "btd/mpi/slab_constraint.hpp"
#include "btd/strategies/identity.hpp"
#include "btd/strategies/objective.hpp"

namespace btd::detail {

/// Values given for a shared factor may be all its rows, or this process's.
inline void keep_own_rows(Given& given, const FactorLayout& layout) {
  const Slab& slab = layout.slab;
  if (given.values.order() != layout.shape.order()) return;
  const Index rows = given.values.shape()[slab.mode];
  if (rows == slab.whole) {
    given.values =
        Array<double>(given.values.view().slice(slab.mode, slab.first, layout.shape[slab.mode]));
  } else if (rows != layout.shape[slab.mode]) {
    refuse("the values given for ", given.factor, " have shape ", given.values.shape(),
           ", but must be ", layout.whole().shape, " or its leading components");
  }
}

/// Checks what the task gives, cuts it to this process's rows, and describes it.
template <Real S>
std::string share_given(Task<S>& task) {
  const auto structure = task.subproblems(task.data, 1)->structure();
  std::string description;
  for (Given& given : task.options.given) {
    largest_finite<double>(given.values.view(), text("the given ", given.factor), false);
    const auto layout = std::ranges::find(structure.layouts, given.factor, &FactorLayout::id);
    const bool is_shared = layout != structure.layouts.end() && layout->slab.team != nullptr;
    if (is_shared) keep_own_rows(given, *layout);
    description +=
        is_shared ? text(given.factor, given.frozen, given.components()) : describe(given);
  }
  return description;
}

template <Real S>
void share_task(Task<S>& task, const std::string& objective) {
  const Team& team = *task.data.slab.team;
  std::string settings;
  check_together(&team, [&] {
    task.options.validate();
    if (task.update)
      refuse("a pipeline built by hand runs on one process only: give constraints and options");
    settings = share_given(task);
    settings += text(objective, describe_method(task), task.ranks.values(), ' ', task.options.seed,
                     ' ', task.options.max_iterations_in_use());
  });
  // Processes that differ would make other exchanges, and wait for ever.
  require_agreement(
      team, settings,
      "the processes differ in the model, the objective, the constraints or the options");
  task.constraints.share_by(&slab_constraint<S>);

  // Each process updates the factors that are not shared for itself. With the same threads and
  // kernels, all come to the same bits.
  int threads = Threads(task.options.threads).limit();
  const int cores = static_cast<int>(std::thread::hardware_concurrency()) / team.on_this_machine();
  if (task.options.threads == 0) threads = std::clamp(cores, 1, threads);
  task.options.threads = static_cast<int>(-team.largest(-threads));
  limit_instruction_set(
      static_cast<InstructionSet>(-team.largest(-static_cast<double>(instruction_set()))));
}

/// The slabs lie along `mode` in the order of the processes.
template <Real S, int Order>
Objective<S, Order> as_slab(const Objective<S, Order>& own, int mode,
                            std::shared_ptr<const Team> team) {
  const Shape& shape = own.shape();
  check_together(team.get(), [&] {
    if (own.is_sparse()) refuse("sparse data is fitted on one process only");
    if (mode < 0 || mode >= shape.order())
      refuse("the data cannot be split along mode ", mode, ": it has modes 0 to ",
             shape.order() - 1);
    if (shape[mode] == 0)
      refuse("process ", team->rank(), " has an empty slab: each needs an index of mode ", mode);
    require_data_shape(shape);
  });
  require_agreement(*team, text(mode, ' ', sizeof(S), ' ', shape.with(mode, 0)),
                    "the slabs must have the same scalar, be cut along the same mode, and have the "
                    "same size along the others");

  const bool by_rows = own.entries().is_dense(StorageOrder::row_major);
  const bool some_by_rows =
      any_of(team.get(), by_rows && !own.entries().is_dense(StorageOrder::column_major));
  if (any_of(team.get(), some_by_rows && !by_rows) && shape.order() > 2)
    refuse("the slabs must all be row-major, or none");

  const auto length = static_cast<double>(shape[mode]);
  const std::vector<double> lengths = team->gather(std::span(&length, 1), Onto::all);
  const auto first =
      static_cast<Index>(std::reduce(lengths.begin(), lengths.begin() + team->rank()));
  const Slab slab{team.get(), mode, first,
                  static_cast<Index>(std::reduce(lengths.begin(), lengths.end()))};
  return own.shared(slab, std::move(team), &share_task<S>);
}

}  // namespace btd::detail
