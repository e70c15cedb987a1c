/* biased_lock.hpp and biased_lock.cpp on x86-TSO: one thread is inside at a time, it sees what the
 * last one wrote, and nobody waits for ever.
 *
 * Two workers and a thread without a mark take the lock a few times each. `last_taker_`,
 * `run_length_` and the ration of barriers only ever withhold the bias, so here any slow `lock` by
 * a worker may grant it.
 *
 * -DWITNESS  fails once both workers have locked the fast way and lost the bias, to show they can
 *
 * Broken on purpose:
 * -DNO_BARRIER           the revoker only fences itself
 * -DLOOK_BEFORE_MARKING  a worker reads `owner_` first, as it might without the signal fence
 * -DMARK_LEFT_SET        a worker that is not the owner does not clear its mark
 */

#define OWNER 0  /* Holds the location of a mark, or zero. */
#define TAKEN 1
#define DATA 2
#define FIRST_MARK 3

#define THREADS 3
#define LOCATIONS (FIRST_MARK + 2)
#define DEPTH 12
#include "tso.pml"

/* What a mark may hold. */
#define THIS_LOCK 1
#define OUTER_LOCK 2

#define self (me < 2 -> FIRST_MARK + me : 0)

/* What the checker knows. */
byte inside;
byte last_written;
#ifdef WITNESS
byte were_fast, were_revoked;  /* A bit for each mark. */
#endif

inline lock_shared() {
  acquire(TAKEN);
  owner = load(OWNER);
  if
  :: owner != 0 && owner != self ->
    store(OWNER, 0);
#ifdef NO_BARRIER
    len(buffer[me]) == 0;
#else
    process_barrier();
#endif
    load(owner) != THIS_LOCK;
#ifdef WITNESS
    were_revoked = were_revoked | (were_fast & (1 << owner));
    assert(were_revoked != 3 << FIRST_MARK)
#endif
  :: else
  fi;
  if
  :: self != 0 && load(OWNER) == 0 -> store(OWNER, self)
  :: skip
  fi;
  d_step { ticket = TAKEN; owner = 0 }
}

inline lock() {
  if
  :: self != 0 && load(self) == 0 ->
#ifdef LOOK_BEFORE_MARKING
    owner = load(OWNER);
    store(self, THIS_LOCK);
#else
    store(self, THIS_LOCK);
    owner = load(OWNER);
#endif
    if
    :: owner == self ->
      ticket = self;
#ifdef WITNESS
      were_fast = were_fast | (1 << self)
#endif
    :: else ->
#ifndef MARK_LEFT_SET
      store(self, 0);
#endif
      skip
    fi;
    owner = 0
  :: else
  fi;
  if
  :: ticket == 0 -> lock_shared()
  :: else
  fi
}

active [THREADS] proctype thread() {
  byte me = _pid - 1;
  byte rounds = (me == 0 -> 3 : 2);
  byte owner, ticket;

  do
  :: d_step { rounds > 0 -> rounds-- };
     /* The first worker may already hold another lock by its mark. */
     if
     :: me == 0 -> store(self, OUTER_LOCK)
     :: skip
     fi;
     lock();
     d_step { inside++; assert(inside == 1 && load(DATA) == last_written) };
     d_step { store(DATA, me); last_written = me };
     d_step { inside--; store(ticket, 0); ticket = 0 };
     if
     :: self != 0 && load(self) == OUTER_LOCK -> store(self, 0)
     :: else
     fi
  :: else -> break
  od
}
