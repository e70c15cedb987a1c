//! Combinators, groups and timers.

use std::future::Future;
use std::hint::black_box;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use tokio::select;
use tokio::sync::{Notify, Semaphore};
use tokio::task::{spawn, yield_now, JoinSet};

use super::{workloads, BATCH, FEW};
use crate::workloads::{share_out, sum_of};

async fn repeated<F: Future<Output = i64>>(count: i64, make: impl Fn() -> F) -> i64 {
    let mut sum = 0;
    for _ in 0..count {
        sum += make().await;
    }
    sum
}

async fn one_later() -> i64 {
    yield_now().await;
    1
}

async fn races(count: i64) -> i64 {
    let never = Notify::new();
    repeated(count, || async {
        select! { () = never.notified() => 0, one = one_later() => one }
    })
    .await
}

pub async fn sum_of_spawned<F>(tasks: i64, make: impl Fn(i64) -> F) -> i64
where
    F: Future<Output = i64> + Send + 'static,
{
    sum_of((0..tasks).map(|i| spawn(make(i))).collect()).await
}

/// Returns how many members ended, in whatever way.
async fn join_all(mut group: JoinSet<()>) -> i64 {
    let mut ended = 0;
    while group.join_next().await.is_some() {
        ended += 1;
    }
    ended
}

/// A member is added only when there is room, which is the usual way to limit a `JoinSet`.
async fn group_of(count: i64, limit: i64) -> i64 {
    let mut group = JoinSet::new();
    let mut ended = 0;
    for _ in 0..count {
        if group.len() as i64 == limit {
            ended += i64::from(group.join_next().await.is_some());
        }
        group.spawn(async {});
    }
    ended + join_all(group).await
}

/// Parks `count` members in `wait(i)`, and then calls `release`.
async fn crowd<F: Future + Send>(
    count: i64,
    wait: impl Fn(i64) -> F + Copy + Send + 'static,
    release: impl Fn(&mut JoinSet<()>),
) -> i64 {
    static ARRIVED: AtomicI64 = AtomicI64::new(0);
    ARRIVED.store(0, Relaxed);
    let mut group = JoinSet::new();
    for i in 0..count {
        group.spawn(async move {
            ARRIVED.fetch_add(1, Relaxed);
            wait(i).await;
        });
    }
    while ARRIVED.load(Relaxed) < count {
        yield_now().await;
    }
    release(&mut group);
    join_all(group).await
}

/// A semaphore that gets closed is an event that stays set.
async fn at_an_event(count: i64, cancel: bool) -> i64 {
    let gate: &Semaphore = Box::leak(Box::new(Semaphore::new(0)));
    let release = |group: &mut JoinSet<()>| {
        if cancel {
            group.abort_all()
        } else {
            gate.close()
        }
    };
    crowd(count, move |_| gate.acquire(), release).await
}

async fn spawners(count: i64) -> i64 {
    let batches = |count| repeated(count / BATCH, || sum_of_spawned(BATCH, |_| async { 1 }));
    sum_of(share_out(count, BATCH, |part| {
        batches(part.end - part.start)
    }))
    .await
}

workloads! { n;
    "call" => repeated(n, || black_box(Box::pin(async { 1_i64 }) as super::Root)),
    "shield" => repeated(n, || async { spawn(async { 1 }).await.unwrap() }),
    "when-any" => races(n),
    "with-stop-token" => races(n),
    "when-all" => sum_of_spawned(n, |_| one_later()),
    "when-all-small" => repeated(n / FEW, || sum_of_spawned(FEW, |_| one_later())),
    "group" => group_of(n, n),
    "group-small" => repeated(n / FEW, || group_of(FEW, FEW)),
    "group-limited" => group_of(n, FEW),
    "group-woken" => at_an_event(n, false),
    "group-cancelled" => at_an_event(n, true),
    "spawners" => spawners(n),
}

pub mod timed {
    use std::time::Duration;

    use tokio::task::{spawn, yield_now, JoinSet};
    use tokio::time::{interval, sleep, MissedTickBehavior, Sleep};

    use super::{crowd, repeated, workloads};

    const MILLISECOND: Duration = Duration::from_millis(1);
    const MINUTE: Duration = Duration::from_secs(60);

    fn scrambled(number: i64) -> u64 {
        let number = (number as u64).wrapping_mul(0x9e3779b97f4a7c15);
        (number ^ (number >> 29)).wrapping_mul(0xbf58476d1ce4e5b9) >> 32
    }

    fn sleep_micros(micros: u64) -> Sleep {
        sleep(Duration::from_micros(micros))
    }

    async fn ticks(count: i64) -> i64 {
        let mut every = interval(MILLISECOND);
        every.set_missed_tick_behavior(MissedTickBehavior::Skip);
        for _ in 0..=count {
            every.tick().await;
        }
        count
    }

    async fn stop() -> i64 {
        let sleeper = spawn(sleep(MINUTE));
        yield_now().await;
        sleeper.abort();
        i64::from(sleeper.await.is_err())
    }

    workloads! { n;
        "stop" => repeated(n, stop),
        "sleep" => repeated(n, || async { sleep(MILLISECOND).await; 1 }),
        "interval" => ticks(n),
        "timers-fired" => crowd(n, move |i| sleep_micros(2 * (scrambled(i) % n as u64)), |_| ()),
        "timers-cancelled" => crowd(n, |i| sleep_micros(60_000_000 + scrambled(i)), JoinSet::abort_all),
    }
}
