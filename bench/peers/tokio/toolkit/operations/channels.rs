//! Channels, events and semaphores.

use std::future::Future;
use std::sync::Arc;

use tokio::select;
use tokio::sync::{broadcast, mpsc, oneshot, watch, Notify, Semaphore};
use tokio::task::{spawn, yield_now};

use super::tasks::sum_of_spawned;
use super::{workloads, BATCH, FEW};
use crate::workloads::{share_out, sum_of};

async fn send_ones(sender: mpsc::Sender<i64>, count: i64) -> i64 {
    for _ in 0..count {
        sender.send(1).await.unwrap();
    }
    0
}

pub async fn sum_all(mut receiver: mpsc::Receiver<i64>) -> i64 {
    let mut sum = 0;
    while let Some(item) = receiver.recv().await {
        sum += item;
    }
    sum
}

async fn selects(count: i64, capacity: i64) -> i64 {
    let (left_out, mut left) = mpsc::channel(capacity as usize);
    let (right_out, mut right) = mpsc::channel(capacity as usize);
    spawn(send_ones(left_out.clone(), count / 3));
    spawn(send_ones(right_out.clone(), count - count / 3));
    let mut sum = 0;
    for _ in 0..count {
        sum += select! { item = left.recv() => item, item = right.recv() => item }.unwrap();
    }
    sum
}

async fn pipeline(count: i64) -> i64 {
    let (sender, receiver) = mpsc::channel(BATCH as usize);
    spawn(send_ones(sender, count));
    sum_all(receiver).await
}

async fn waiting_senders(count: i64) -> i64 {
    let (sender, receiver) = mpsc::channel(1);
    let senders = (0..count)
        .map(|_| spawn(send_ones(sender.clone(), 1)))
        .collect();
    drop(sender);
    sum_all(receiver).await + sum_of(senders).await
}

async fn share_semaphore(tasks: i64, count: i64) -> i64 {
    let units = Arc::new(Semaphore::new(FEW as usize));
    sum_of(share_out(count, tasks, |part| {
        let units = units.clone();
        async move {
            for _ in part.clone() {
                let _held = units.acquire().await;
                yield_now().await;
            }
            part.end - part.start
        }
    }))
    .await
}

async fn relay(mine: Arc<Notify>, theirs: Arc<Notify>, turns: i64) -> i64 {
    for _ in 0..turns {
        mine.notified().await;
        theirs.notify_one();
    }
    turns
}

async fn events(count: i64) -> i64 {
    let (ping, pong) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
    ping.notify_one();
    spawn(relay(ping.clone(), pong.clone(), count));
    relay(pong, ping, count).await
}

async fn oneshots(count: i64) -> i64 {
    let mut sum = 0;
    for _ in 0..count {
        let (sender, receiver) = oneshot::channel();
        sender.send(1).unwrap();
        sum += receiver.await.unwrap();
    }
    sum
}

/// Spawns the readers, and lets them run before each call of `publish`.
async fn fan_out<F>(readers: i64, read: impl Fn() -> F, rounds: i64, publish: impl Fn(i64)) -> i64
where
    F: Future<Output = i64> + Send + 'static,
{
    let all = (0..readers).map(|_| spawn(read())).collect();
    for round in 1..=rounds {
        yield_now().await;
        publish(round);
    }
    sum_of(all).await
}

async fn watched(readers: i64, values: i64) -> i64 {
    let (sender, receiver) = watch::channel(0);
    let follow = || {
        let mut receiver = receiver.clone();
        async move {
            while *receiver.borrow_and_update() < values {
                receiver.changed().await.unwrap();
            }
            values
        }
    };
    fan_out(readers, follow, values, |value| sender.send(value).unwrap()).await
}

async fn broadcasts(readers: i64, items: i64) -> i64 {
    let (sender, _) = broadcast::channel::<i64>(items as usize);
    let read = || {
        let mut receiver = sender.subscribe();
        async move {
            let mut sum = 0;
            for _ in 0..items {
                sum += receiver.recv().await.unwrap();
            }
            sum
        }
    };
    fan_out(readers, read, items, |_| assert!(sender.send(1).is_ok())).await
}

workloads! { n;
    "select-ready" => selects(n, BATCH),
    "select-waiting" => selects(n, 1),
    "semaphore" => share_semaphore(BATCH, n),
    "event" => events(n),
    "oneshot" => oneshots(n),
    "from-callback" => oneshots(n),
    "watch" => watched(FEW, n / FEW),
    "broadcast-channel" => broadcasts(FEW, n / FEW),
    "semaphore-waiters" => share_semaphore(n, n),
    "channel-waiters" => waiting_senders(n),
    "watch-waiters" => watched(n, 1),
    "broadcast-waiters" => broadcasts(n, 1),
    "pipelines" => sum_of_spawned(BATCH, move |_| pipeline(n / BATCH)),
}
