/* parker.hpp, leadership.hpp, worker_idle.cpp, reactor.cpp, `worker::post` and `scheduler::stop`:
 * no job, request, completion or timer is left while every worker sleeps, one thread leads at a
 * time, and every worker ends after `stop`.
 *
 * It is sequentially consistent, because the C++ orders these steps with seq_cst or with a lock. A
 * section under a lock is one step: none makes more than one store that is read without the lock.
 * Stealing, invitations and the request for a rescue are left out, but not their calls to `poll`.
 * A sleep ends at the deadline that `begin_sleep` read: how old `last_seen` is plays no part.
 *
 * By default one worker has its own ring.
 * -DRESCUE          a worker of another ring polls it once (not with SHARED)
 * -DSHARED          two workers share the ring
 * -DAFTER_HANDLING  the leader hands over after its batch
 * -DADAPTIVE        the leader may let go and wake nobody
 * -DPOSTERS=n       threads that post one job each
 * -DTIMERS          a job may add a timer, perhaps earlier than one that is there
 * -DREQUESTS        a job may start a request
 * -DSTOP            the scheduler stops at any moment
 *
 * Broken on purpose:
 * -DLOOK_BEFORE_ANNOUNCING  the worker looks for reasons and then says that it is idle
 * -DNO_SECOND_LOOK          a follower that gets the lead does not look again
 * -DFORGETFUL_DOORBELL      the doorbell ends only a wait that has begun
 * -DDEADLINE_BEFORE_FLAG    `begin_sleep` reads the deadline and then sets the flag
 * -DSILENT_PROMOTION        a follower is given the lead and not woken
 * -DLEAD_UNCHECKED          `try_lead` trusts what it saw outside the lock
 * -DWAKE_BEFORE_STOPPING    `stop` wakes the workers and then sets the flag
 */

#ifdef SHARED
#define WORKERS 2
#else
#define WORKERS 1
#endif
#ifndef POSTERS
#define POSTERS 2
#endif
#define RESCUER WORKERS
#define NOBODY 9

/* The clock goes from zero to SOON. It never reaches LATE, so that timer rescues no sleeper. */
#define SOON 1
#define LATE 2
#define NEVER 3

mtype = { awake, looking, on_ring, on_futex, woken };

/* The workers. */
mtype state[WORKERS] = awake;
byte ready[WORKERS + 1];
bool stopping;

/* The leadership. With two workers the list of followers never holds more than one. */
byte leader = NOBODY;
byte follower = NOBODY;

/* The reactor. */
bool soon_timer, late_timer;
byte next_deadline = NEVER;
bool leader_sleeps;
#define earliest_timer (soon_timer -> SOON : (late_timer -> LATE : NEVER))

/* The kernel. */
byte now;
bool unsubmitted, in_flight, completed, doorbell;
bool in_futex[WORKERS];
byte ring_waiter = NOBODY;
byte wait_ends;
#define has_news (completed || doorbell)
#define wait_is_over (has_news || now >= wait_ends)

/* What the checker knows. */
byte leading;   /* Threads that believe that they lead. */
byte callers;   /* Other threads in the middle of a call, which may yet wake somebody. */
byte ended;     /* Workers whose `run` has returned. */
bool timer_used, request_used;

inline ring_wake() {
#ifdef FORGETFUL_DOORBELL
  doorbell = doorbell || ring_waiter != NOBODY
#else
  doorbell = true
#endif
}

inline submit() { d_step { in_flight = in_flight || unsubmitted; unsubmitted = false } }

/* The compare-and-swap loop takes effect at its last access. */
inline wake(whom) {
  if
  :: d_step { state[whom] == on_futex -> state[whom] = woken }; in_futex[whom] = false
  :: d_step { state[whom] == on_ring -> state[whom] = woken }; ring_wake()
  :: d_step { state[whom] == looking -> state[whom] = woken }
  :: state[whom] == awake || state[whom] == woken
  fi
}

inline begin_leading() { leading++; assert(leading == 1) }

inline promote_follower() { next = follower; leader = follower; follower = NOBODY }

inline wake_promoted() {
  if
  :: next != NOBODY ->
#ifndef SILENT_PROMOTION
    wake(next);
#endif
    next = NOBODY
  :: else
  fi
}

inline hand_over() {
  d_step { leading--; promote_follower() };
  wake_promoted()
}

inline fill_vacancy() {
  d_step {
    if
    :: leader == NOBODY -> promote_follower()
    :: else
    fi
  };
  wake_promoted()
}

inline add_timer(armed, deadline) {
  if
  :: d_step { deadline >= next_deadline -> armed = true }
  :: d_step { deadline < next_deadline -> armed = true; next_deadline = deadline };
     if
     :: leader_sleeps -> ring_wake()
     :: else
     fi
  fi
}

inline collect() {
  d_step {
    assert(leader == me);
    found = completed;
    ready[me] = ready[me] + completed;
    completed = false;
    doorbell = false
  };
#ifdef TIMERS
  leader_sleeps = false;
  if
  :: last_seen < next_deadline
  :: else ->
    d_step {
      found = found || soon_timer;
      ready[me] = ready[me] + soon_timer;
      soon_timer = false;
      next_deadline = earliest_timer
    }
  fi
#endif
}

inline poll() {
  submit();
  last_seen = now;
  if
  :: leader == NOBODY ->
    if
#ifdef LEAD_UNCHECKED
    :: d_step { leader = me; begin_leading() };
#else
    :: leader != NOBODY
    :: d_step { leader == NOBODY -> leader = me; begin_leading() };
#endif
       collect();
       found = false;
       hand_over()
    fi
  :: else
  fi
}

inline sleep_as_follower() {
  if
  :: d_step { state[me] == looking -> state[me] = on_futex };
     do
     :: d_step { state[me] == on_futex -> in_futex[me] = true };
        !in_futex[me]
     :: state[me] != on_futex -> break
     od
  :: state[me] != looking
  fi
}

inline sleep_on_ring() {
#ifdef DEADLINE_BEFORE_FLAG
  limit = next_deadline;
  leader_sleeps = true;
#elif defined(TIMERS)
  leader_sleeps = true;
  limit = next_deadline;
#endif
  if
  :: d_step { state[me] == looking -> state[me] = on_ring };
     d_step { assert(leader == me); submit(); ring_waiter = me; wait_ends = limit; limit = NEVER };
     d_step { wait_is_over -> ring_waiter = NOBODY; wait_ends = 0 }
  :: d_step { state[me] != looking -> limit = NEVER }
  fi
}

/* The worker may spin or not, and a spin may give up at any time. */
inline wait_on_ring() {
  if
  :: submit()
  :: skip
  fi;
  if
  :: has_news || state[me] == woken || now >= next_deadline -> submit()
  :: skip; sleep_on_ring()
  fi;
  last_seen = now
}

/* Two reads, with room for other threads between them. */
inline look() {
  if
  :: ready[me] == 0 -> reason = stopping
  :: else -> reason = true
  fi
}

inline take_turn_on_ring() {
  if
  :: d_step { leader == NOBODY -> leader = me; begin_leading() }
  :: d_step { leader != NOBODY -> assert(follower == NOBODY); follower = me };
     submit();
     sleep_as_follower();
     last_seen = now;
     if
     :: d_step { follower == me -> follower = NOBODY };
        state[me] = awake;
        goto next_round
     :: d_step { follower != me -> begin_leading() }
     fi;
     state[me] = looking;
#ifdef NO_SECOND_LOOK
     goto looked
#endif
  fi;
  look();
looked:
  if
  :: !reason -> wait_on_ring()
  :: d_step { reason -> reason = false }
  fi;
  state[me] = awake;

  collect();
  if
#ifdef AFTER_HANDLING
  :: d_step { found -> found = false; owes_hand_over = true; leading--; leader = NOBODY }
  :: !found -> hand_over()
#else
#ifdef ADAPTIVE
  :: d_step { found = false; leading--; leader = NOBODY }
#endif
  :: found = false; hand_over()
#endif
  fi
}

inline idle() {
#ifdef LOOK_BEFORE_ANNOUNCING
  look();
  state[me] = looking;
#else
  state[me] = looking;
  look();
#endif
  if
  :: !reason -> take_turn_on_ring()
  :: d_step { reason -> reason = false; state[me] = awake }
  fi
}

/* The slice may end after any job. */
inline run_batch() {
  if
  :: ready[me] == 0
  :: else ->
    do
    :: d_step { ready[me] > 0 -> ready[me]-- };
       if
#ifdef TIMERS
       :: d_step { !timer_used -> timer_used = true }; add_timer(soon_timer, SOON)
#endif
#ifdef REQUESTS
       :: d_step { !request_used -> request_used = true; unsubmitted = true }
#endif
       :: skip
       fi;
       if
       :: ready[me] > 0
       :: break
       fi
    od
  fi
}

proctype worker(byte me) {
  byte next = NOBODY, limit = NEVER, last_seen;
  bool reason, found, owes_hand_over;

next_round:
  do
  :: d_step { stopping -> ended++ }; break
  :: !stopping ->
    run_batch();
    if
    :: d_step { owes_hand_over -> owes_hand_over = false }; fill_vacancy()
    :: !owes_hand_over
    fi;
    if
    :: ready[me] == 0 -> idle()
#ifdef SHARED
    :: skip; poll()  /* It has jobs, or is about to steal. */
#else
    :: ready[me] > 0 -> poll()
#endif
    fi
  od
}

/* `rescue_others` on a worker of another ring. What it collects is its own to run. */
proctype rescuer() {
  byte me = RESCUER, next = NOBODY, last_seen;
  bool found;

  callers++;
  poll();
  callers--
}

proctype poster() {
  byte to;

  atomic {
    select(to : 0 .. WORKERS - 1);
    callers++;
    ready[to]++
  };
  wake(to);
  d_step { callers--; to = 0 }
}

proctype stopper() {
  callers++;
#ifndef WAKE_BEFORE_STOPPING
  stopping = true;
#endif
  wake(0);
#ifdef SHARED
  wake(1);
#endif
  d_step { stopping = true; callers-- }
}

#define sleeps(w) (in_futex[w] || (ring_waiter == w && !wait_is_over))
#define sleepers (sleeps(0) + (WORKERS == 2 && sleeps(WORKERS - 1)))
#define all_sleep (callers == 0 && sleepers > 0 && sleepers + ended == WORKERS)

/* The check is made in every state, so an event that would come later cannot cover for a loss. It
 * also stands in for the search for deadlocks, since a worker blocks only where it sleeps. */
active proctype checker() {
end:
  do
  :: d_step {
       all_sleep ->
       assert(!stopping);
       assert(ready[0] == 0 && ready[WORKERS - 1] == 0);
       assert(ring_waiter != NOBODY);
       assert(!unsubmitted && !completed);
       assert(wait_ends <= earliest_timer)
     }
  od
}

active proctype kernel() {
end:
  do
  :: d_step { in_flight -> in_flight = false; completed = true }
  :: d_step { soon_timer && now < SOON -> now = SOON }
  :: d_step { ring_waiter != NOBODY && wait_ends != 0 -> wait_ends = 0 }  /* An early return. */
  od
}

init {
  byte i;

  atomic {
#ifdef TIMERS
    if
    :: late_timer = true; next_deadline = LATE
    :: skip
    fi;
#endif
    for (i : 0 .. WORKERS - 1) { run worker(i) };
    for (i : 1 .. POSTERS) { run poster() };
#ifdef RESCUE
    run rescuer();
#endif
#ifdef STOP
    run stopper();
#endif
    i = 0
  }
}
