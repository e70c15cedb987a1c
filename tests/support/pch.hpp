// Precompiled for each suite.
#include "support/runtime.hpp"
