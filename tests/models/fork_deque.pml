/* fork_deque.hpp and fork_deque.cpp on x86-TSO: each child is taken exactly once.
 *
 * The owner forks CHILDREN children and reclaims them in any order of calls, while a thief steals
 * any number of times. One thief stands for many: all of `steal` is under the lock, and taking that
 * drains the buffer. The priority is left out.
 *
 * -DALWAYS_LOCK  there is no process barrier
 * -DPAUSE        the owner also pauses its turn once: `exchange`, `move_oldest_to_front`
 *
 * Broken on purpose:
 * -DNO_BARRIER             the thief only fences itself
 * -DLOOK_BEFORE_LOWERING   the owner reads the floor first, as it might without the signal fence
 * -DPRIVATE_BEFORE_LOCK    the owner returns to the private state outside the lock
 */

#ifndef CHILDREN
#define CHILDREN 3
#endif

/* Two blocks of storage take turns. They are small, so that `reserve` has to move the children. */
#define BLOCK (CHILDREN + 1)
#define NO_BLOCK 0
#define ALLOWANCE 2

#define CURSOR 0
#define FLOOR 1
#define TOP 2
#define LOCK 3
#define SLOTS 4  /* Holds the location of slot zero. */
#define BLOCK_A 5
#define BLOCK_B (BLOCK_A + BLOCK)

#define THREADS 2
#define LOCATIONS (BLOCK_B + BLOCK)
#define DEPTH 20
#include "tso.pml"

#define CONTENDED 99
#define ONE_ALLOWANCE 16
#define bottom_in(cursor) ((((cursor) + 8) & 15) - 8)
#define bottom() bottom_in(load(CURSOR))

bool started;
byte capacity;  /* Only the owner uses it. */

/* What the checker knows. Children are numbered from one. */
byte forked;
byte taken;  /* A bit for each. */
byte live_block;

#define taken_before ((taken >> child) & 1)

hidden short slot, child;

inline take_slot() {
  assert(load(SLOTS) == live_block && slot >= 0 && slot < BLOCK);
  child = load(live_block + slot);
  assert(child != 0 && !taken_before);
  taken = taken | (1 << child)
}

#define take(from) d_step { slot = from; take_slot() }
#define fill_slot(to, number) d_step { assert(to < capacity); store(load(SLOTS) + to, number) }
#define set_cursor(lower, upper) store(CURSOR, (upper) * ONE_ALLOWANCE + (lower))

inline install(new_block, new_capacity, new_top, new_bottom) {
  d_step { store(SLOTS, new_block); capacity = new_capacity };
  store(TOP, new_top);
  if
  :: load(FLOOR) != CONTENDED -> store(FLOOR, new_top)
  :: else
  fi;
  set_cursor(new_bottom, 0)
}

inline reserve(pushes) {
  if
  :: capacity - bottom() >= pushes
  :: else ->
    acquire(LOCK);
    d_step {
      top = load(TOP);
      size = bottom() - top;
      block = (live_block == BLOCK_A -> BLOCK_B : BLOCK_A);
      assert(size + pushes <= BLOCK)
    };
    do
    :: i < size -> d_step { store(block + i, load(live_block + top + i)); i++ }
    :: d_step { i == size -> i = 0; top = 0 }; break
    od;
    install(block, size + pushes, 0, size);
    d_step { live_block = block; block = 0; size = 0 };  /* Frees the old one. */
    store(LOCK, 0)
  fi
}

/* `try_push` of `count` children, after `allow` if that is needed. */
inline fork() {
  if
  :: load(CURSOR) + count - count * ONE_ALLOWANCE < 0 ->
    reserve(ALLOWANCE);
    set_cursor(bottom(), ALLOWANCE)
  :: else
  fi;
  fill_slot(bottom(), forked + count);
  if
  :: count == 2 -> fill_slot(bottom() + 1, forked + 1)
  :: else
  fi;
  d_step { store(CURSOR, load(CURSOR) + count - count * ONE_ALLOWANCE); forked = forked + count }
}

/* Any locked pop may be the one that reaches `pops_until_private`. */
inline maybe_go_private() {
#ifdef ALWAYS_LOCK
  skip
#else
  if
  :: store(FLOOR, top)
  :: skip
  fi
#endif
}

inline finish_reclaim() {
#ifdef PRIVATE_BEFORE_LOCK
  top = load(TOP);
  maybe_go_private();
  acquire(LOCK);
  top = load(TOP);
#else
  acquire(LOCK);
  top = load(TOP);
  maybe_go_private();
#endif
  if
  :: bottom() >= top -> take(bottom())
  :: else -> store(CURSOR, load(CURSOR) + 1)
  fi;
  d_step { store(LOCK, 0); top = 0 }
}

/* `try_reclaim`, and `finish_reclaim` after null. */
inline reclaim() {
#ifdef LOOK_BEFORE_LOWERING
  top = load(FLOOR);
  store(CURSOR, load(CURSOR) - 1);
  if
  :: bottom() < top -> finish_reclaim()
#else
  store(CURSOR, load(CURSOR) - 1);
  if
  :: bottom() < load(FLOOR) -> finish_reclaim()
#endif
  :: else -> take(bottom())
  fi
}

inline move_oldest_to_front() {
  reserve(1);
  acquire(LOCK);
  if
  :: bottom() <= load(TOP)
  :: else ->
    d_step { top = load(TOP); size = bottom() };
    fill_slot(size, load(live_block + top));
    install(live_block, capacity, top + 1, size + 1)
  fi;
  d_step { store(LOCK, 0); top = 0; size = 0 }
}

/* `worker::paused_turn`. The capacity leaves and returns with the block. */
inline pause_and_resume() {
  acquire(LOCK);
  d_step { top = load(TOP); size = bottom() };
  install(NO_BLOCK, capacity, 0, 0);
  store(LOCK, 0);
  acquire(LOCK);
  install(live_block, capacity, top, size);
  d_step { store(LOCK, 0); top = 0; size = 0 };
  if
  :: move_oldest_to_front()
  :: skip
  fi
}

active proctype owner() {
  byte me = 0;
  byte top, size, block, i, count;
  byte reclaims;
  bool paused;

#ifdef ALWAYS_LOCK
  memory[FLOOR] = CONTENDED;
#endif
  started = true;
  do
  :: if
     :: d_step { forked + 1 <= CHILDREN -> count = 1 }
     :: d_step { forked + 2 <= CHILDREN -> count = 2 }
     fi;
     fork();
     count = 0
  /* `when_all` reclaims without looking, even when thieves have emptied the deque. */
  :: d_step { reclaims < forked -> reclaims++ };
     reclaim()
#ifdef PAUSE
  :: d_step { !paused && bottom() > load(TOP) -> paused = true };
     pause_and_resume()
#endif
  :: bottom() <= load(TOP) && forked == CHILDREN -> break
  od;
  assert(taken == (2 << CHILDREN) - 2)
}

active proctype thief() {
  byte me = 1;
  byte top;

  started;
  do
  :: acquire(LOCK);
     if
     :: bottom() <= load(TOP)
     :: else ->
       if
       :: load(FLOOR) != CONTENDED ->
         store(FLOOR, CONTENDED);
#if defined(ALWAYS_LOCK)
         assert(false)  /* There is no barrier to run. */
#elif defined(NO_BARRIER)
         len(buffer[me]) == 0
#else
         process_barrier()
#endif
       :: else
       fi;
       top = load(TOP);
       if
       :: top >= bottom()
       :: else ->
         take(top);
         store(TOP, top + 1)
       fi
     fi;
     d_step { store(LOCK, 0); top = 0 }
  /* A thief that always came back would hide an owner that is stuck. */
  :: break
  od
}
