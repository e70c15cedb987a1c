/* x86-TSO. A store waits in its thread's buffer and reaches memory later, in order. A thread sees
 * its own stores at once. Relaxed, acquire and release accesses are all plain loads and stores.
 *
 * Define THREADS, LOCATIONS and DEPTH first. Every thread has its number in a variable `me`.
 */

short memory[LOCATIONS];
chan buffer[THREADS] = [DEPTH] of { byte, short };
short newest[THREADS * LOCATIONS];  /* Zero unless buffered, so that equal states look equal. */

#define is_buffered(thread, at) buffer[thread]??[eval(at), _]
#define load(at) (is_buffered(me, at) -> newest[me * LOCATIONS + (at)] : memory[at])

/* Scratch within one step, and no part of the state. */
hidden byte where;
hidden short what;

/* Stalling on a full buffer would hide interleavings, so it is an error: raise DEPTH. */
inline enqueue() {
  assert(len(buffer[me]) < DEPTH);
  newest[me * LOCATIONS + where] = what;
  buffer[me]!where, what
}

/* A macro, because Spin cannot parse a `load` in the arguments of an inline. */
#define store(at, value) d_step { where = at; what = value; enqueue() }

/* A loop round a locked exchange. Attempts that fail change nothing, so it blocks instead, and a
 * thread that would spin for ever shows as an invalid end state. */
inline acquire(at) {
  d_step { len(buffer[me]) == 0 && memory[at] == 0 -> memory[at] = 1 }
}

/* membarrier drains the caller, and then every other thread, each at a moment of its own. */
inline process_barrier() {
  len(buffer[me]) == 0;
  len(buffer[(me + 1) % THREADS]) == 0;
#if THREADS == 3
  len(buffer[(me + 2) % THREADS]) == 0;
#elif THREADS != 2
#error "process_barrier is written for two or three threads"
#endif
}

inline retire(thread) {
  d_step {
    buffer[thread]?where, what;
    memory[where] = what;
    if
    :: is_buffered(thread, where)
    :: else -> newest[thread * LOCATIONS + where] = 0
    fi
  }
}

active proctype store_buffers() {
end:
  do
  :: retire(0)
  :: retire(1)
#if THREADS == 3
  :: retire(2)
#endif
  od
}
