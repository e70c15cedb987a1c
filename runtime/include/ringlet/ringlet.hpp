// All of the runtime.
#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/error.hpp>
#include <ringlet/log.hpp>
#include <ringlet/result.hpp>
#include <ringlet/runtime.hpp>
#include <ringlet/shield.hpp>
#include <ringlet/signal_set.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/spawn.hpp>
#include <ringlet/task.hpp>
#include <ringlet/task_group.hpp>
#include <ringlet/timeout.hpp>
#include <ringlet/when_all.hpp>
#include <ringlet/when_any.hpp>
