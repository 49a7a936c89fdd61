#pragma once

#include "btd/constraints/any_constraint.hpp"
#include "btd/constraints/composition.hpp"
#include "btd/constraints/custom.hpp"
#include "btd/constraints/entrywise.hpp"
#include "btd/constraints/k_sparse.hpp"
#include "btd/constraints/linear_equality.hpp"
#include "btd/constraints/monotone.hpp"
#include "btd/constraints/norms.hpp"
#include "btd/constraints/orthonormal.hpp"
#include "btd/constraints/simplex.hpp"
