#pragma once

// Everything but btd/demix/, btd/io/ and btd/mpi/.

#include "btd/constraints/all.hpp"
#include "btd/factorize.hpp"
#include "btd/models/cp.hpp"
#include "btd/models/tucker.hpp"
#include "btd/models/tucker1.hpp"
#include "btd/objectives/gradient_check.hpp"
#include "btd/strategies/core_consistency.hpp"
#include "btd/strategies/diagnostics.hpp"
#include "btd/strategy.hpp"

#ifdef BTD_PRECOMPILED
#include "btd/precompiled.hpp"
#endif
