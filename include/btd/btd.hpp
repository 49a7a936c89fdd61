#pragma once

// Everything but btd/io/.

#include "btd/constraints/entrywise.hpp"
#include "btd/constraints/simplex.hpp"
#include "btd/factorize.hpp"
#include "btd/models/tucker1.hpp"
