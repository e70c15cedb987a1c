// Deterministic simulation: unchanged tasks on virtual hosts, replayed from a seed.
#pragma once

#include <ringlet/sim/active.hpp>
#include <ringlet/sim/host.hpp>
#include <ringlet/sim/link.hpp>
#include <ringlet/sim/sweep.hpp>
#include <ringlet/sim/world.hpp>
