//! The task, channel, mutex and blocking workloads with Tokio. common/checksums.hpp defines them.

use std::future::Future;
use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, Mutex, Notify};
use tokio::task::{spawn, spawn_blocking, yield_now, JoinHandle};
use tokio::time::timeout;

const YIELDING_TASKS: i64 = 100;
const CHANNEL_CAPACITY: usize = 1024;
pub const LOCKING_TASKS: i64 = 8;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Gives each of several tasks a part of `0..count`.
pub fn share_out<F>(count: i64, tasks: i64, work: impl Fn(Range<i64>) -> F) -> Vec<JoinHandle<i64>>
where
    F: Future<Output = i64> + Send + 'static,
{
    (0..tasks)
        .map(|i| spawn(work(count * i / tasks..count * (i + 1) / tasks)))
        .collect()
}

pub async fn sum_of(tasks: Vec<JoinHandle<i64>>) -> i64 {
    let mut sum = 0;
    for task in tasks {
        sum += task.await.unwrap();
    }
    sum
}

pub async fn spawn_bulk(count: i64) -> i64 {
    sum_of((0..count).map(|i| spawn(async move { i })).collect()).await
}

pub async fn spawn_one(count: i64) -> i64 {
    let mut sum = 0;
    for i in 0..count {
        sum += spawn(async move { i }).await.unwrap();
    }
    sum
}

pub async fn yield_in_turn(count: i64) -> i64 {
    sum_of(share_out(count, YIELDING_TASKS, |part| async move {
        let mut done = 0;
        for _ in part {
            yield_now().await;
            done += 1;
        }
        done
    }))
    .await
}

async fn send_all(sender: mpsc::Sender<i64>, items: Range<i64>) -> i64 {
    for item in items {
        sender.send(item).await.unwrap();
    }
    0
}

pub async fn one_to_one(count: i64) -> i64 {
    let (sender, mut receiver) = mpsc::channel(CHANNEL_CAPACITY);
    spawn(send_all(sender, 0..count));
    let mut sum = 0;
    while let Some(item) = receiver.recv().await {
        sum += item;
    }
    sum
}

/// Tokio's queue has one receiver, so the receiving tasks share it under a mutex.
pub async fn four_to_four(count: i64) -> i64 {
    let (sender, receiver) = mpsc::channel(CHANNEL_CAPACITY);
    let receiver = Arc::new(Mutex::new(receiver));
    share_out(count, 4, |part| send_all(sender.clone(), part));
    let receivers = share_out(count, 4, |part| {
        let receiver = receiver.clone();
        async move {
            let mut sum = 0;
            for _ in part {
                sum += receiver.lock().await.recv().await.unwrap();
            }
            sum
        }
    });
    sum_of(receivers).await
}

pub async fn ping_pong(count: i64) -> i64 {
    let (send_out, mut receive_out) = mpsc::channel::<i64>(1);
    let (send_back, mut receive_back) = mpsc::channel(1);
    spawn(async move {
        while let Some(ball) = receive_out.recv().await {
            send_back.send(ball + 1).await.unwrap();
        }
    });
    let mut ball = 0;
    for _ in 0..count {
        send_out.send(ball).await.unwrap();
        ball = receive_back.recv().await.unwrap();
    }
    ball
}

pub async fn timeouts(count: i64) -> i64 {
    let mut in_time = 0;
    for _ in 0..count {
        in_time += i64::from(timeout(TIME_LIMIT, yield_now()).await.is_ok());
    }
    in_time
}

pub async fn share_mutex(count: i64, tasks: i64, yielding: bool) -> i64 {
    let mutex = Arc::new(Mutex::new(0));
    let lockers = share_out(count, tasks, |part| {
        let mutex = mutex.clone();
        async move {
            for _ in part {
                let mut guarded = mutex.lock().await;
                if yielding {
                    yield_now().await;
                }
                *guarded += 1;
            }
            0
        }
    });
    sum_of(lockers).await;
    let total = *mutex.lock().await;
    total
}

pub async fn blocking(count: i64, tasks: i64) -> i64 {
    sum_of(share_out(count, tasks, |part| async move {
        let mut sum = 0;
        for i in part {
            sum += spawn_blocking(move || i).await.unwrap();
        }
        sum
    }))
    .await
}

fn resident_bytes() -> i64 {
    let text = std::fs::read_to_string("/proc/self/statm").expect("reading /proc/self/statm");
    let pages: i64 = text.split(' ').nth(1).unwrap().parse().unwrap();
    // SAFETY: `sysconf` only returns a number.
    pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) }
}

/// Returns the growth in resident memory, and how many tasks woke.
pub async fn park(count: i64) -> (i64, i64) {
    // Statics, so that the tasks hold no more than they must.
    static WAITING: AtomicI64 = AtomicI64::new(0);
    static WOKEN: AtomicI64 = AtomicI64::new(0);
    let event: &Notify = Box::leak(Box::default());

    let before = resident_bytes();
    for _ in 0..count {
        spawn(async move {
            // A `Notified` sees every `notify_waiters` after its creation, even if not yet polled.
            {
                let notified = event.notified();
                WAITING.fetch_add(1, Ordering::Release);
                notified
            }
            .await;
            WOKEN.fetch_add(1, Ordering::Relaxed);
        });
        yield_now().await; // Keeps the run queue's growth out of the figure.
    }
    while WAITING.load(Ordering::Acquire) < count {
        yield_now().await;
    }
    let growth = resident_bytes() - before;
    event.notify_waiters();
    while WOKEN.load(Ordering::Relaxed) < count {
        yield_now().await;
    }
    (growth, WOKEN.load(Ordering::Relaxed))
}
